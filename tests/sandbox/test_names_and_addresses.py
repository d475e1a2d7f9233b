import asyncio

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antiphon.sandbox.addresses import NoAddress, address_to_dial, is_public
from antiphon.sandbox.domains import InvalidDomain, is_forbidden, normalise_domain
from antiphon.settings.sandbox import SandboxSettings


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        (" PKG.Example.\n", "pkg.example"),
        ("Bücher.example", "xn--bcher-kva.example"),
        ("XN--BCHER-KVA.example", "xn--bcher-kva.example"),
        ("faß.example", "xn--fa-hia.example"),
        ("ｐｋｇ。example", "pkg.example"),
        ("r3---edge.cdn.example", "r3---edge.cdn.example"),
        ("1.2.3.4.example", "1.2.3.4.example"),
    ],
)
def test_a_domain_has_one_spelling(text, domain):
    assert normalise_domain(text) == domain


@pytest.mark.parametrize(
    ("cause", "texts"),
    [
        ("empty", ["", "  "]),
        ("wildcards", ["*.pkg.example", ".pkg.example", "*"]),
        ("not a URL", ["https://pkg.example", "pkg.example/simple", "user@pkg.example"]),
        ("port", ["pkg.example:443"]),
        ("IP addresses", ["127.0.0.1", "127.1", "2130706433", "0x7f000001", "0177.0.0.0x1", "127.0.0.1."]),
        ("IP addresses", ["１２７。０。０。１", "::1", "[::1]", "::ffff:127.0.0.1"]),
        ("full name", ["localhost"]),
        ("1 to 63", ["pkg..example", "a" * 64 + ".example"]),
        ("253", ["a." * 126 + "example"]),
        ("only letters", ["a b.example", "-a.example", "a\n.example", "a\0.example", "a%2e.example"]),
        ("not a domain", ["\ud800.example", "xn--.example"]),
    ],
)
def test_what_is_not_one_exact_host_is_refused_with_the_cause(cause, texts):
    for text in texts:
        with pytest.raises(InvalidDomain, match=cause):
            normalise_domain(text)


@settings(derandomize=True, deadline=None, database=None)
@given(st.text(st.characters() | st.sampled_from("ab1-.ßÉ。"), max_size=12))
def test_normalising_again_changes_nothing(text):
    try:
        domain = normalise_domain(f"{text}.example")
    except InvalidDomain:
        return
    assert domain.isascii()
    assert normalise_domain(domain) == domain


def test_a_forbidden_domain_covers_its_subdomains_only():
    forbidding = SandboxSettings(forbidden_domains=["Corp.Example"])
    names = ["corp.example", "a.b.corp.example", "notcorp.example", "corp.example.test"]
    assert [is_forbidden(name, forbidding) for name in names] == [True, True, False, False]


@pytest.mark.parametrize(
    "address",
    [
        *["0.0.0.0", "127.0.0.1", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"],
        *["192.0.0.100", "198.18.0.1", "224.0.0.1", "240.0.0.1", "255.255.255.255", "not an address"],
        *[
            "::",
            "::1",
            "fe80::1%eth0",
            "fec0::1",
            "fd00::1",
            "ff0e::1",
            "2001:db8::1",
            "2001::1",
            "::10.0.0.1",
        ],
        *["::ffff:127.0.0.1", "::ffff:100.64.0.1", "64:ff9b::10.0.0.1", "64:ff9b:1::1", "2002:c0a8:101::1"],
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(address)


@pytest.mark.parametrize("address", ["11.0.0.1", "2600::1", "::ffff:11.0.0.1", "64:ff9b::11.0.0.1"])
def test_addresses_that_are_public(address):
    assert is_public(address)


def choose(port, hosts, *answers):
    async def resolver(host):
        return list(answers)

    return asyncio.run(address_to_dial("pkg.test", port, hosts, resolver))


def test_only_a_public_answer_is_chosen():
    assert choose(443, {}, "10.0.0.1", "11.0.0.1") == ("11.0.0.1", 443)
    with pytest.raises(NoAddress, match="private"):
        choose(443, {}, "127.0.0.1", "fd00::1")
    with pytest.raises(NoAddress, match="could not be resolved"):
        choose(443, {})


def test_the_hosts_table_may_name_private_addresses_for_each_port():
    hosts = {"pkg.test": "127.0.0.1:9000", "pkg.test:443": "[::1]:9443"}
    assert choose(80, hosts) == ("127.0.0.1", 9000)
    assert choose(443, hosts) == ("::1", 9443)
    assert choose(443, {"pkg.test": "10.0.0.5"}) == ("10.0.0.5", 443)
