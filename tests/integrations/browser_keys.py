import os
from base64 import urlsafe_b64encode

import http_ece
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat


class Browser:
    """The keys of a push subscription. Another library than the server's opens what was sent."""

    def __init__(self, endpoint):
        self._key, self._auth = ec.generate_private_key(ec.SECP256R1()), os.urandom(16)
        public = self._key.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
        p256dh, auth = (urlsafe_b64encode(key).decode().rstrip("=") for key in (public, self._auth))
        self.subscription = {"endpoint": endpoint, "p256dh": p256dh, "auth": auth}

    def open(self, body):
        return http_ece.decrypt(body, private_key=self._key, auth_secret=self._auth, version="aes128gcm")
