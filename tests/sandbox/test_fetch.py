import gzip
import tracemalloc

import pytest

from tests.support.sites import Page

ARTICLE = """<!doctype html><title>Guide</title><style>p { color: red }</style>
<script>document.write("<p>hidden</p>")</script><svg><path/><text>logo</text></svg><![odd]>
<h2>Set
   up</h2><p>Fish &amp; <b>chips</b>, see <a href="../faq?a=1">the FAQ</a>.<img alt="A plot">
<ul><li><p>one</p><li>two</ul><pre>
if x:
    y()
</pre><table><tr><th>run<th>loss<tr><td>a<td>0.5</table>Q&A"""


def fetch(tools, site, page):
    site.pages["/docs/page"] = page
    return tools.fetch("https://pkg.test/docs/page", "pkg.test")


def test_html_becomes_readable_text(tools, site):
    outcome = fetch(tools, site, Page(ARTICLE, "text/html"))
    assert not outcome.is_failure
    assert outcome.text.splitlines() == [
        "Guide",
        "## Set up",
        "Fish & chips, see the FAQ (https://pkg.test/faq?a=1).[A plot]",
        "- one",
        "- two",
        "if x:",
        "    y()",
        "run | loss",
        "a | 0.5",
        "Q&A",
    ]


@pytest.mark.parametrize(
    ("page", "text"),
    [
        (Page('{"a": "<b>"}', "application/ld+json"), '{"a": "<b>"}'),
        (Page("café".encode("latin-1"), 'Text/Plain; Charset="ISO-8859-1"'), "café"),
        (Page(b"a\0\xff"), "a\ufffd\ufffd"),
        (Page(gzip.compress(b"packed"), headers={"Content-Encoding": "gzip"}), "packed"),
        (Page("<script>app()</script>", "text/html"), "The page has no text."),
    ],
)
def test_other_text_comes_back_as_it_is(tools, site, page, text):
    assert fetch(tools, site, page).text == text


@pytest.mark.parametrize(
    ("page", "cause"),
    [
        (Page("Gone fishing", status=503), "HTTP 503.\nGone fishing"),
        (Page(b"\x89PNG", "image/png"), "image/png, not text"),
        (Page("x", "text/plain; charset=martian"), "unknown encoding"),
        (Page("x", "text/plain; charset=punycode"), "unknown encoding"),
        (Page("plain", headers={"Content-Encoding": "gzip"}), "decompressing"),
        (Page("x", headers={"Content-Encoding": "br"}), "compressed as br"),
        (Page(status=301, headers={"Location": "page"}), "more than 10 redirects"),
        (Page(status=301, headers={"Location": "ftp://pkg.test/"}), "http:// or https://"),
    ],
)
def test_a_page_that_cannot_be_read_names_the_cause(tools, site, page, cause):
    outcome = fetch(tools, site, page)
    assert outcome.is_failure
    assert cause in outcome.text


def test_a_bad_url_names_the_cause(tools):
    for url, cause in {
        "pkg.test": "http:// or https://",
        f"file://{__file__}": "http:// or https://",
        "http://me:secret@pkg.test/": "user name",
        "http://pkg.test:99999999999/": "port",
        "http://pkg.test/a\r\nb": "non-printable",
        "http://pkg.test/\ud800": "surrogates",
        "http://pkg.test/" + "a" * 9000: "longer than",
    }.items():
        outcome = tools.fetch(url, "pkg.test")
        assert outcome.is_failure
        assert cause in outcome.text
    assert tools.connections == []


def test_a_compressed_page_is_unpacked_only_up_to_the_limit(site, open_tools):
    tools = open_tools(max_fetch_bytes=100_000)
    page = Page(gzip.compress(b"a" * 50_000_000), headers={"Content-Encoding": "gzip"})
    fetch(tools, site, Page("Loads the certificates before memory is traced."))
    tracemalloc.start()
    try:
        outcome = fetch(tools, site, page)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert outcome.text == "a" * 100_000 + "\n[The page was cut at the limit of 100,000 bytes.]"
    assert peak < 5_000_000


def test_a_page_that_never_ends_is_given_up(site, open_tools):
    outcome = fetch(open_tools(fetch_timeout_seconds=0.2), site, Page("so far", stalls=True))
    assert outcome.is_failure
    assert "time limit of 0.2 seconds" in outcome.text
