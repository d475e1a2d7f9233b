"""What the server sends. The page itself is tried in a browser by web/tests/playground.spec.ts."""

import re

import httpx
import pytest

from antiphon.server import playground

pytestmark = pytest.mark.once


def test_graphiql_comes_from_the_cdn_only_until_the_server_has_its_own(server, tmp_path, monkeypatch):
    monkeypatch.setattr(playground, "LIBRARIES", tmp_path / "libraries")
    loader = httpx.get(f"{server.url}/playground/libraries.js")
    packages = set(re.findall(r'"([a-z-]+@[\d.]+)/', loader.text))
    before = httpx.get(f"{server.url}/graphql")
    for package in packages:
        (playground.LIBRARIES / package).mkdir(parents=True)
    after = httpx.get(f"{server.url}/graphql")

    scripts = re.search("script-src ([^;]+)", before.headers["content-security-policy"])[1].split()
    assert set(scripts) == {"'self'", *(f"{playground.CDN}{package}/" for package in packages)}
    assert f'data-libraries="{playground.CDN}"' in before.text
    assert 'data-libraries="playground/libraries/"' in after.text
    assert "https:" not in after.text + after.headers["content-security-policy"]
    assert loader.headers["cache-control"] == "no-cache"
