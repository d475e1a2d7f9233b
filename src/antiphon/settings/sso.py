from pydantic import HttpUrl, NonNegativeFloat

from antiphon.settings.section import Section


class SsoSettings(Section):
    issuer: str
    """The `iss` that a token must have."""
    audience: str
    """The `aud` that a token must have."""
    jwks_url: HttpUrl
    """Where the identity provider publishes its keys."""
    name_claim: str = "preferred_username"
    """The claim that names a new user. Without it, a verified `email` does, and failing that `sub`."""
    refresh_seconds: NonNegativeFloat = 10
    """The least time between two fetches of the keys."""
