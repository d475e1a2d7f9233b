import httpx
import pytest

from antiphon.server import static_files

pytestmark = pytest.mark.once

PAGE = "<!doctype html><title>The app</title>"
SCRIPT = "console.log('café');\n" * 100


@pytest.fixture
def build(tmp_path, monkeypatch):
    """Where the server looks for the app. Calling it puts one there."""
    folder = tmp_path / "web"
    monkeypatch.setattr(static_files, "WEB_APP", folder)

    def write():
        (folder / "assets").mkdir(parents=True)
        (folder / "index.html").write_text(PAGE)
        (folder / "assets" / "index-abc.js").write_text(SCRIPT, encoding="utf-8")

    return write


def test_the_root_says_how_to_get_the_app_until_it_is_built(server, build):
    before = httpx.get(f"{server.url}/")
    build()

    assert before.status_code == 200
    assert "scripts/build-web" in before.text
    assert 'href="./graphql"' in before.text
    assert httpx.get(f"{server.url}/").text == PAGE


@pytest.mark.settings(public_url="https://chat.example")
def test_each_page_may_load_only_what_the_server_itself_serves(server, build):
    build()
    for path in ("/", "/c/conversation_1"):
        response = httpx.get(server.url + path)
        rules = [rule.split() for rule in response.headers["content-security-policy"].split(";")]
        policy = {name: sources for name, *sources in rules}

        assert response.text == PAGE
        assert response.headers["cache-control"] == "no-cache"
        assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == ["'none'"]
        assert policy["script-src"] == policy["style-src"] == policy["connect-src"] == ["'self'"]
        assert policy["img-src"] == ["'self'", "blob:"] + [
            f"https://chat.example/{each}/" for each in ("images", "files", "shares", "figures")
        ]


def test_assets_are_compressed_and_kept_for_good(server, build):
    build()
    response = httpx.get(f"{server.url}/assets/index-abc.js")

    assert response.text == SCRIPT
    assert response.headers["content-type"].startswith("text/javascript")
    assert response.headers["content-encoding"] == "gzip"
    assert "immutable" in response.headers["cache-control"]


def test_only_built_assets_are_served(server, build):
    assert httpx.get(f"{server.url}/assets/index-abc.js").status_code == 404
    build()
    for name in ("missing.js", "%2e%2e", "..%2findex.html", "%00", "a" * 5000):
        assert httpx.get(f"{server.url}/assets/{name}").status_code == 404


@pytest.mark.parametrize(
    ("name", "media_type"),
    [("service-worker.js", "text/javascript"), ("manifest.webmanifest", "application/manifest+json")],
)
def test_the_files_for_installing_are_asked_for_anew_each_time(server, build, name, media_type):
    build()
    assert httpx.get(f"{server.url}/{name}").status_code == 404
    (static_files.WEB_APP / name).write_text("{}")
    response = httpx.get(f"{server.url}/{name}")

    assert response.text == "{}"
    assert response.headers["content-type"].startswith(media_type)
    assert response.headers["cache-control"] == "no-cache"
