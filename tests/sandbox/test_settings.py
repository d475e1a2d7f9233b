import pytest
from pydantic import ValidationError

from antiphon.settings.sandbox import SandboxSettings


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"default_domains": ["*.pkg.test"]}, "wildcards"),
        ({"default_domains": ["a.pkg.test"], "forbidden_domains": ["pkg.test"]}, "forbidden_domains covers"),
        ({"hosts": {"pkg.test": "other.test:80"}}, "not an IP address"),
        ({"hosts": {"pkg.test": "127.0.0.1:99999"}}, "not an IP address"),
        ({"hosts": {"pkg.test:22": "127.0.0.1"}}, ":80 or :443"),
        ({"hosts": {"pkg.test": "127.0.0.1", "PKG.test": "127.0.0.2"}}, "twice"),
        ({"ca_file": __file__}, "no PEM certificate"),
        ({"environment": {"A B": "c"}}, "not a variable's name"),
        ({"timeout_seconds": 0}, "greater than 0"),
        ({"max_memory_bytes": 0}, "greater than 0"),
    ],
)
def test_a_bad_setting_names_its_cause(values, cause):
    with pytest.raises(ValidationError, match=cause):
        SandboxSettings(**values)


def test_names_are_normalised_and_sizes_take_units():
    settings = SandboxSettings(hosts={"PKG.test.:443": "127.0.0.1:1"}, max_file_bytes="2 MiB")
    assert settings.hosts == {"pkg.test:443": "127.0.0.1:1"}
    assert settings.max_file_bytes == 2 * 2**20


def test_the_proxy_password_is_never_shown():
    assert "hunter2" not in repr(SandboxSettings(proxy="http://me:hunter2@proxy.test:3128"))
    with pytest.raises(ValidationError, match="expected http://") as error:
        SandboxSettings(proxy="socks5://me:hunter2@proxy.test")
    assert "hunter2" not in str(error.value)
