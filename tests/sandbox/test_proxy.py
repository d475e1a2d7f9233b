"""What a command can say to its proxy."""

import hashlib
import random

import pytest

from tests.support.programs import need
from tests.support.sites import Page

pytestmark = pytest.mark.usefixtures("curl")


@pytest.fixture
def curl():
    need("curl")


def send(tools, data):
    code = f"""
import socket, sys
proxy = socket.create_connection(("127.0.0.1", 3128))
proxy.sendall({data!r})
sys.stdout.buffer.write(proxy.makefile("rb").read())
"""
    return tools.python(code, "pkg.test")


def test_there_is_no_way_around_the_proxy(tools, site):
    code = f"import socket; socket.create_connection(('127.0.0.1', {site.ports[80]}))"
    assert "ConnectionRefusedError" in tools.python(code, "pkg.test").output
    interfaces = tools.python("import socket; print(*(name for _, name in socket.if_nameindex()))").output
    assert "lo" in interfaces.split()
    assert tools.shell("tail -n +2 /proc/net/route").output == ""


@pytest.mark.parametrize("options", ["", "--proxytunnel"])
def test_a_host_header_must_match_the_url(tools, site, options):
    result = tools.shell(f"curl -s {options} -H 'Host: other.test' http://pkg.test/", "pkg.test")
    assert "other.test:80 was refused: the Host header differs from the URL" in result.text
    assert site.requests == []
    assert tools.shell(f"curl -s {options} http://pkg.test/", "pkg.test").output == "Welcome to pkg.test"


def test_a_tunnel_carries_only_tls_to_its_own_host(tools, site):
    result = tools.shell("curl -sk --connect-to other.test:443:pkg.test:443 https://other.test/", "pkg.test")
    assert "other.test:443 was refused: the tunnel is only for TLS to pkg.test" in result.text
    result = tools.shell("curl -s --proxytunnel http://pkg.test:443/", "pkg.test")
    assert "only for TLS" in result.text
    assert site.requests == []


def test_a_kept_alive_connection_cannot_switch_host(tools, site):
    result = send(
        tools,
        b"GET http://pkg.test/ HTTP/1.1\r\nHost: pkg.test\r\n\r\n"
        b"GET http://other.test/ HTTP/1.1\r\nHost: other.test\r\n\r\n",
    )
    assert result.output.endswith("Welcome to pkg.test")
    assert [request.headers["Host"] for request in site.requests] == ["pkg.test"]


@pytest.mark.parametrize(
    "data",
    [
        b"hello\r\n\r\n",
        b"GET / HTTP/1.1\r\nHost: pkg.test\r\n\r\n",
        b"GET http://pkg.test/ HTTP/1.1\r\nHost: pkg.test\r\nHost: other.test\r\n\r\n",
        b"CONNECT pkg.test:99999 HTTP/1.1\r\nHost: pkg.test\r\n\r\n",
    ],
)
def test_a_malformed_request_is_answered_with_400(tools, site, data):
    assert send(tools, data).output.startswith("HTTP/1.1 400")
    assert site.requests == []


def test_a_recorded_host_is_short_and_plain(tools):
    send(tools, b"CONNECT <b>" + b"x" * 999 + b":443 HTTP/1.0\r\n\r\n")
    assert tools.decisions() == [("%3Cb%3E" + "x" * 248, 443, False)]


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_large_bodies_pass_unchanged_both_ways(tools, site, scheme):
    content = random.Random(1).randbytes(5_000_000)
    site.pages["/big"] = Page(content)
    command = f"curl -s {scheme}://pkg.test/big | tee big | sha256sum; curl -s --data-binary @big {scheme}://pkg.test/"
    assert hashlib.sha256(content).hexdigest() in tools.shell(command, "pkg.test").output
    assert site.requests[-1].body == content


def test_more_connections_than_are_served_at_once_wait_their_turn(tools, site):
    command = "curl -s --parallel --parallel-immediate --parallel-max 150 'http://pkg.test/?[1-150]'"
    assert tools.shell(command, "pkg.test").output.count("Welcome") == 150


def test_many_refusals_are_summed_up(site, open_tools):
    tools = open_tools(max_connections=30)
    result = tools.shell("curl -s 'http://host[1-50].test/'")
    assert "11 more were refused" in result.text
    assert len(tools.connections) == 31


def test_a_command_reaches_its_own_servers_directly(tools):
    code = """
import http.server, threading, urllib.request
server = http.server.HTTPServer(("127.0.0.1", 0), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.handle_request).start()
print("status", urllib.request.urlopen(f"http://localhost:{server.server_port}/").status)
"""
    assert "status 200" in tools.python(code).output
    assert tools.connections == []
