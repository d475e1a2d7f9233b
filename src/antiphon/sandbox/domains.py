"""Which names can be granted."""

from antiphon.settings.domain_name import InvalidDomain, normalise_domain
from antiphon.settings.sandbox import SandboxSettings

__all__ = ["InvalidDomain", "is_forbidden", "normalise_domain"]


def is_forbidden(domain: str, settings: SandboxSettings) -> bool:
    """Whether the operator ruled out this normalised domain, or one that it lies under."""
    return settings.forbids(domain)
