"""HTML as text that a model can read: headings, lists, tables, code and links, without the markup."""

import json
import re
import sys
from contextlib import suppress
from html.parser import HTMLParser
from urllib.parse import urljoin

MAX_LINKS = 1000

_UNSEEN = frozenset({"script", "style", "template", "svg", "noscript", "iframe"})
_PREFIXES = {"li": "- ", **{f"h{level}": "#" * level + " " for level in range(1, 7)}}
_BLOCKS = frozenset(
    {"address", "article", "aside", "blockquote", "br", "caption", "dd", "details", "div", "dl", "dt"}
    | {"figcaption", "figure", "footer", "form", "header", "hr", "main", "nav", "ol", "option", "p", "pre"}
    | {"section", "summary", "table", "title", "tr", "ul", *_PREFIXES}
)


def readable_text(html: str, url: str) -> str:
    reader = _Reader(url)
    # The parser raises on a `<![` that it does not know, where browsers see a comment.
    # It is never closed: that rescans an unfinished tag in quadratic time. The <br> flushes it instead.
    reader.feed(re.sub(r"<!\[", "<! [", html) + "<br>")
    reader.end_line()
    return "\n".join(reader.lines)


class _Reader(HTMLParser):
    def __init__(self, url: str) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._url = url
        self._line: list[str] = []
        self._prefix = ""
        self._unseen: list[str] = []
        self._is_preformatted = False
        self._has_cell = False
        self._href: str | None = None
        self._links = 0

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen.append(tag)
        if self._unseen:
            return
        if tag in _BLOCKS:
            self.end_line()
            self._prefix = _PREFIXES.get(tag, self._prefix)
            self._is_preformatted |= tag == "pre"
        elif tag in ("td", "th"):
            self._line.append(" | " if self._has_cell else "")
            self._has_cell = True
        elif tag == "a":
            self._href = dict(attrs).get("href")
        elif tag == "img" and (description := dict(attrs).get("alt")):
            self._line.append(f"[{description}]")

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            if tag == self._unseen[-1]:
                self._unseen.pop()
        elif tag in _BLOCKS:
            self.end_line()
            self._prefix = "" if tag in _PREFIXES else self._prefix
            self._is_preformatted &= tag != "pre"
        elif tag == "a":
            self._end_link()

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._line.append(data)

    def end_line(self) -> None:
        text = "".join(self._line)
        text = text.strip("\r\n") if self._is_preformatted else " ".join(text.split())
        if text:
            self.lines.append(self._prefix + text)
            self._prefix = ""
        self._line.clear()
        self._has_cell = False

    def _end_link(self) -> None:
        href, self._href = self._href, None
        if href and not href.startswith("#") and self._links < MAX_LINKS:
            self._links += 1
            with suppress(ValueError):
                if (target := urljoin(self._url, href)).startswith(("http://", "https://")):
                    self._line.append(f" ({target})")


if __name__ == "__main__":
    json.dump(readable_text(*json.load(sys.stdin)), sys.stdout)
