"""Tokens from the team's own identity provider."""

import asyncio
import logging
import time
from datetime import UTC, datetime

import httpx
import jwt

from antiphon.engine.accounts import Accounts, Credential
from antiphon.engine.refusal import Code, Refusal
from antiphon.settings.sso import SsoSettings

log = logging.getLogger(__name__)

ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
KEY_LIFE_SECONDS = 300
CLOCK_SKEW_SECONDS = 30
LATEST_EXPIRY = datetime(9000, 1, 1, tzinfo=UTC).timestamp()


class IdentityProvider:
    def __init__(self, settings: SsoSettings, accounts: Accounts) -> None:
        self._settings = settings
        self._accounts = accounts
        self._keys: list[jwt.PyJWK] | None = None
        self._fetched_at = float("-inf")
        self._fetching = asyncio.Lock()
        self._tls = httpx.create_ssl_context()

    async def identify(self, token: str) -> Credential | None:
        settings = self._settings
        try:
            key = await self._key(jwt.get_unverified_header(token).get("kid"))
            if key is None:
                return None
            claims = jwt.decode(
                token,
                key.key,
                ALGORITHMS,
                {"require": ["exp", "sub"]},
                audience=settings.audience,
                issuer=settings.issuer,
                leeway=CLOCK_SKEW_SECONDS,
            )
        except (jwt.PyJWTError, TypeError):  # PyJWT raises TypeError for a key of another algorithm's kind.
            return None
        if (
            not claims["sub"] or float(claims["exp"]) <= time.time()
        ):  # The leeway is for `nbf` and `iat` only.
            return None
        name = str(claims.get(settings.name_claim) or "").strip() or claims["sub"]
        user = await self._accounts.signed_in(settings.issuer, claims["sub"], name)
        return Credential(user, None, datetime.fromtimestamp(min(float(claims["exp"]), LATEST_EXPIRY), UTC))

    async def _key(self, key_id: str | None) -> jwt.PyJWK | None:
        """An unknown key may be a new one, and a known one may have been withdrawn."""
        if self._find(key_id) is None or time.monotonic() - self._fetched_at > KEY_LIFE_SECONDS:
            async with self._fetching:
                if time.monotonic() - self._fetched_at >= self._settings.refresh_seconds:
                    await self._fetch()
        if self._keys is None:
            raise Refusal(Code.UNAVAILABLE, "The server cannot get the identity provider's keys. Try again.")
        return self._find(key_id)

    def _find(self, key_id: str | None) -> jwt.PyJWK | None:
        keys = [
            key for key in self._keys or () if key_id in (None, key.key_id) and key.public_key_use != "enc"
        ]
        return keys[0] if keys else None

    async def _fetch(self) -> None:
        try:
            async with httpx.AsyncClient(verify=self._tls, timeout=5, follow_redirects=True) as client:
                response = (await client.get(str(self._settings.jwks_url))).raise_for_status()
            self._keys = jwt.PyJWKSet.from_dict(response.json()).keys
        except (httpx.HTTPError, jwt.PyJWTError, ValueError, AttributeError) as error:
            log.warning("Cannot get the identity provider's keys, so the last ones stay: %s", error)
        self._fetched_at = time.monotonic()
