"""The same rules, whether a command or a fetch makes the connection."""

import shlex
from base64 import b64encode

import pytest

from tests.support.programs import need
from tests.support.sites import Page


@pytest.fixture(params=["shell", "fetch"])
def get(request):
    """Returns all that the model would read."""

    def get(tools, url, *granted):
        if request.param == "fetch":
            return tools.fetch(url, *granted).text
        need("curl")
        result = tools.shell(f"curl -sSL --noproxy '' {shlex.quote(url)}", *granted)
        return result.output + result.text

    return get


@pytest.mark.parametrize(("scheme", "port"), [("http", 80), ("https", 443)])
def test_a_host_is_reached_only_while_it_is_granted(get, tools, site, scheme, port):
    url = f"{scheme}://PKG.test/"
    assert "To ask the user for pkg.test, call request_network_access" in get(tools, url)
    assert get(tools, url, "pkg.test") == "Welcome to pkg.test"
    assert "was refused" in get(tools, url, "other.test")
    assert tools.decisions() == [("pkg.test", port, allowed) for allowed in (False, True, False)]
    assert len(site.requests) == 1


def test_a_grant_covers_no_subdomain_other_port_or_address(get, sites, site, open_tools):
    subdomain = sites.add("files.pkg.test")
    tools = open_tools(hosts=sites.hosts | {"pkg.test": sites.hosts["pkg.test:80"]})
    assert "has not been granted" in get(tools, "https://files.pkg.test/", "pkg.test")
    assert "only ports 80 and 443" in get(tools, "http://pkg.test:8080/", "pkg.test")
    for address in ("127.0.0.1", "2130706433", "[::ffff:127.0.0.1]"):
        text = get(tools, f"http://{address}:{site.ports[80]}/", "pkg.test", address)
        assert "no IP addresses" in text
        assert "request_network_access" not in text
    assert [each.is_allowed for each in tools.connections] == [False] * 5
    assert site.requests == subdomain.requests == []


def test_each_redirect_is_checked(get, sites, site, open_tools):
    other = sites.add("other.test")
    site.pages["/away"] = Page(status=302, headers={"Location": "https://other.test/"})
    tools = open_tools()
    assert "other.test:443 was refused" in get(tools, "http://pkg.test/away", "pkg.test")
    assert other.requests == []
    assert get(tools, "http://pkg.test/away", "pkg.test", "other.test") == "Welcome to other.test"


def test_only_an_allowed_name_is_looked_up_and_only_once(get, tools):
    get(tools, "https://refused.test/", "allowed.test")
    get(tools, "https://allowed.test:8443/", "allowed.test")
    assert tools.looked_up == []
    assert "could not be resolved" in get(tools, "https://allowed.test/", "allowed.test")
    assert tools.looked_up == ["allowed.test"]


def test_the_operator_s_lists_come_before_grants(get, sites, site, open_tools):
    forbidden = sites.add("wiki.corp.test")
    tools = open_tools(default_domains=["pkg.test"], forbidden_domains=["corp.test"])
    assert get(tools, "https://pkg.test/") == "Welcome to pkg.test"
    text = get(tools, "https://wiki.corp.test/", "wiki.corp.test")
    assert "the operator has forbidden" in text
    assert "request_network_access" not in text
    assert forbidden.requests == []


def test_a_connection_that_cannot_be_recorded_is_refused(get, tools, site):
    async def fail(connection):
        raise RuntimeError("the database is away")

    tools.record = fail
    assert "could not be recorded" in get(tools, "http://pkg.test/", "pkg.test")
    assert site.requests == []


def test_connections_and_their_records_are_bounded(get, site, open_tools):
    site.pages["/loop"] = Page(status=302, headers={"Location": "/loop"})
    tools = open_tools(max_connections=3)
    assert "may attempt 3 connections" in get(tools, "http://pkg.test/loop", "pkg.test")
    assert [each.is_allowed for each in tools.connections] == [True, True, True, False]


def test_an_unknown_authority_is_not_trusted(get, site, open_tools):
    assert "certificate" in get(open_tools(ca_file=None), "https://pkg.test/", "pkg.test")
    assert site.requests == []


@pytest.mark.parametrize(("scheme", "target"), [("http", "http://pkg.test/"), ("https", "pkg.test:443")])
def test_traffic_can_leave_through_the_operator_s_proxy(get, sites, site, open_tools, scheme, target):
    proxy = sites.add_proxy(site)
    tools = open_tools(proxy=f"http://me:p%40ss@{proxy.address}")
    tools.dns["inside.test"] = ["127.0.0.1"]
    assert get(tools, f"{scheme}://pkg.test/", "pkg.test") == "Welcome to pkg.test"
    assert "has not been granted" in get(tools, f"{scheme}://pkg.test/")
    assert "private" in get(tools, f"{scheme}://inside.test/", "inside.test")
    [request] = proxy.requests
    assert request.target == target
    assert request.headers["Proxy-Authorization"] == f"Basic {b64encode(b'me:p@ss').decode()}"
    assert "Proxy-Authorization" not in site.requests[0].headers


def test_a_refusal_by_the_operator_s_proxy_is_named(sites, open_tools):
    tools = open_tools(proxy=f"http://{sites.add_proxy().address}")
    assert "the operator's proxy answered 403" in tools.fetch("https://pkg.test/", "pkg.test").text
