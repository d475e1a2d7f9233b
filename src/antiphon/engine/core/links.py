"""URLs that work without a header, for `<img>` tags and download links."""

import hmac
import time
from urllib.parse import quote

DAY = 86_400
BRIEF_SECONDS = 300


class Links:
    def __init__(self, base_url: str, key: bytes) -> None:
        self.base_url = base_url
        self._key = key

    def under(self, base_url: str) -> "Links":
        """The same links, for a client that reaches the server at another address."""
        return self if base_url == self.base_url else Links(base_url, self._key)

    def signed(self, path: str) -> str:
        """Good for one to two days, and the same all day, so that browsers can cache what it names."""
        return self._signed_until(path, (int(time.time()) // DAY + 2) * DAY)

    def signed_briefly(self, path: str) -> str:
        """For what must not get out by way of a browser's history."""
        return self._signed_until(path, int(time.time()) + BRIEF_SECONDS)

    def _signed_until(self, path: str, expires: int) -> str:
        return f"{self.base_url}{quote(path)}?key={expires}.{self._signature(path, str(expires))}"

    def admits(self, path: str, key: str) -> bool:
        expires, _, signature = key.partition(".")
        is_genuine = hmac.compare_digest(signature.encode(), self._signature(path, expires).encode())
        return is_genuine and int(expires) > time.time()

    def _signature(self, path: str, expires: str) -> str:
        return hmac.new(self._key, f"{expires} {path}".encode(), "sha256").hexdigest()[:32]
