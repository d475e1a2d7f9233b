import re
import subprocess
import tarfile

import pytest
from filelock import FileLock
from platformdirs import user_cache_path
from playwright.sync_api import expect, sync_playwright

from tests.support.documents import ROOT
from tests.support.programs import need

pytestmark = pytest.mark.once


def from_npm(package, path):
    """A file of the package that the CDN serves, so that the page's integrity hashes are checked too."""
    cache = user_cache_path("antiphon-tests", ensure_exists=True)
    archive = cache / f"{package.replace('@', '-')}.tgz"
    with FileLock(cache / "npm.lock"):
        if not archive.exists():
            subprocess.run(
                [need("npm"), "pack", "--silent", package], cwd=cache, check=True, capture_output=True
            )
    with tarfile.open(archive) as files:
        return files.extractfile(f"package/{path}").read()


def answer_for_cdn(route):
    package, path = re.search(r"/npm/([^/]+)/(.+)", route.request.url).groups()
    kind = "text/css" if path.endswith(".css") else "text/javascript"
    route.fulfill(
        body=from_npm(package, path),
        content_type=f"{kind}; charset=utf-8",
        headers={"Access-Control-Allow-Origin": "*"},
    )


@pytest.fixture
def browser():
    need("npm")
    expect.set_options(timeout=30_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=need("chromium")) as chromium,
    ):
        context = chromium.new_context(viewport={"width": 1500, "height": 900})
        context.route("https://cdn.jsdelivr.net/**", answer_for_cdn)
        yield context


def run(page, tab):
    page.get_by_role("tab", name=tab).click()
    expect(page.locator(".graphiql-query-editor")).to_contain_text(
        re.compile(rf"(mutation|query|subscription) {tab}")
    )
    page.get_by_role("button", name="Execute query").click()
    return page.locator(".result-window")


@pytest.mark.long
def test_a_newcomer_streams_queues_promotes_leaves_and_returns(browser, server, model):
    page = browser.new_page()
    page.goto(f"{server.url}/graphql#token={server.token('ada')}")
    expect(page.get_by_role("status")).to_have_text("IDLE")
    assert "token" not in page.url

    run(page, "Send")
    call = model.next_call()
    call.say("<b>Once</b>")
    expect(page.locator("#transcript")).to_contain_text("<b>Once</b>")
    call.say(" upon 🌊 a time")
    expect(page.locator("#transcript")).to_contain_text("<b>Once</b> upon 🌊 a time")
    run(page, "Queue")
    expect(page.locator("#queue li")).to_have_count(3)
    run(page, "Promote")
    call.wait_closed()
    page.close()
    for reply in ("tides", "storms", "birds"):
        model.next_call().reply(reply)

    page = browser.new_page()
    page.goto(f"{server.url}/graphql")
    expect(page.locator("#transcript")).to_contain_text(
        re.compile("tide.*tides.*storm.*storms.*birds.*birds")
    )
    expect(run(page, "History")).to_contain_text("birds")
    expect(run(page, "Stop")).to_contain_text("COMPLETED")
    expect(run(page, "Answer")).to_contain_text("not asking anything")
    run(page, "Send")
    call = model.next_call()
    call.use_tool("ask_user", {"question": "Which?"})
    call.use_tool("request_network_access", {"domains": ["pkg.test"], "reason": "For packages"})
    call.finish()
    expect(page.locator("#transcript")).to_contain_text("Which?")
    run(page, "Answer")
    expect(page.locator("#transcript")).to_contain_text("For packages")
    expect(run(page, "Grant")).to_contain_text("pkg.test")
    expect(run(page, "Events")).to_contain_text("sequence")


def test_without_a_token_it_asks_for_one(browser, server):
    page = browser.new_page()
    page.goto(f"{server.url}/graphql")

    page.get_by_label("Paste a token").fill(server.token("ada"))
    page.get_by_role("button", name="Sign in").click()

    expect(page.get_by_role("status")).to_have_text("IDLE")


def test_the_reducer_in_the_docs_is_the_one_that_the_playground_runs():
    reducer = (ROOT / "src/antiphon/server/static/playground/assets/reducer.js").read_text(encoding="utf-8")

    assert reducer in (ROOT / "docs/streaming.md").read_text(encoding="utf-8")
