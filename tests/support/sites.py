"""Web sites on loopback, for tools to reach through `sandbox.hosts`."""

import io
import select
import socket
import ssl
import threading
import zipfile
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


@dataclass
class Page:
    body: str | bytes = ""
    content_type: str = "text/plain"
    status: int = 200
    headers: dict = field(default_factory=dict)
    stalls: bool = False
    """Promise more than the body, then wait until the client leaves."""


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes


class Site:
    def __init__(self, name):
        self.name = name
        self.pages = {"/": Page(f"Welcome to {name}")}
        self.requests = []
        self.ports = {}
        """The real port that stands for 80, and for 443."""
        self.stalled = threading.Event()
        self.client_left = threading.Event()

    def publish(self, package):
        """Offer pip a package, under /simple/. Its command prints its module's `GREETING`."""
        wheel, info = f"{package}-1.0-py3-none-any.whl", f"{package}-1.0.dist-info"
        files = {
            f"{package}.py": f"GREETING = 'Hello from {package}'\ndef main(): print(GREETING)\n",
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{info}/entry_points.txt": f"[console_scripts]\n{package} = {package}:main\n",
        }
        files[f"{info}/RECORD"] = "".join(f"{name},,\n" for name in [*files, f"{info}/RECORD"])
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, text in files.items():
                archive.writestr(name, text)
        self.pages[f"/simple/{package}/"] = Page(
            f'<!doctype html><a href="/{wheel}">{wheel}</a>', "text/html"
        )
        self.pages[f"/{wheel}"] = Page(content.getvalue(), "application/zip")


class Sites(ExitStack):
    """A context manager. `hosts` and `ca_file` are values for the settings of the same names."""

    def __init__(self, directory):
        super().__init__()
        self.hosts = {}
        self.ca_file = directory / "test-ca.pem"
        self._directory = directory
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.ca_file.write_bytes(_certificate(_AUTHORITY, self._key, self._key))

    def add(self, name):
        """Serve this name over HTTP and HTTPS."""
        site = Site(name)
        for port, tls in ((80, None), (443, self._tls(name))):
            site.ports[port] = self._serve(_SiteHandler, site, tls)
            self.hosts[f"{name}:{port}"] = f"127.0.0.1:{site.ports[port]}"
        return site

    def add_proxy(self, *sites):
        """An operator's proxy that reaches only these sites, which leave `hosts` so that it is used."""
        proxy = UpstreamProxy({site.name: site for site in sites})
        proxy.address = f"127.0.0.1:{self._serve(_ProxyHandler, proxy, None)}"
        self.hosts = {key: value for key, value in self.hosts.items() if key.split(":")[0] not in proxy.sites}
        return proxy

    def _tls(self, name):
        key = ec.generate_private_key(ec.SECP256R1())
        pem = key.private_bytes(
            serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
        )
        path = self._directory / f"{name}.pem"
        path.write_bytes(pem + _certificate(name, key, self._key))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        return context

    def _serve(self, handler, subject, tls):
        server = self.enter_context(_Server(("127.0.0.1", 0), handler))
        server.subject, server.tls = subject, tls
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.callback(server.shutdown)
        return server.server_port


@dataclass
class UpstreamProxy:
    sites: dict
    address: str = ""
    requests: list = field(default_factory=list)


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def finish_request(self, request, client_address):
        # Clients that hang up, or distrust the certificate, are part of the tests.
        with suppress(OSError), self.tls.wrap_socket(request, True) if self.tls else request as connection:
            super().finish_request(connection, client_address)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def note_request(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.subject.requests.append(Request(self.command, self.path, self.headers, body))

    def log_message(self, *arguments):
        pass


class _SiteHandler(_Handler):
    def do_GET(self):
        self.note_request()
        site = self.server.subject
        page = site.pages.get(urlsplit(self.path).path, Page("No such page", status=404))
        body = page.body.encode() if isinstance(page.body, str) else page.body
        self.send_response(page.status)
        headers = {"Content-Type": page.content_type, "Content-Length": len(body) + page.stalls}
        for name, value in (headers | page.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
        if page.stalls:
            site.stalled.set()
            with suppress(OSError):
                self.rfile.read()
            site.client_left.set()

    do_POST = do_GET


class _ProxyHandler(_Handler):
    def do_CONNECT(self):
        self.note_request()
        self.close_connection = True
        url = urlsplit(f"//{self.path}" if self.command == "CONNECT" else self.path)
        if (site := self.server.subject.sites.get(url.hostname)) is None:
            self.send_error(403)
            return
        with socket.create_connection(("127.0.0.1", site.ports[url.port or 80])) as server:
            if self.command == "CONNECT":
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            else:
                server.sendall(f"GET {url.path} HTTP/1.0\r\nHost: {url.netloc}\r\n\r\n".encode())
            other = {server: self.connection, self.connection: server}
            while data := (source := select.select(list(other), [], [])[0][0]).recv(2**16):
                other[source].sendall(data)

    do_GET = do_CONNECT


_AUTHORITY = "Test authority"


def _certificate(name, key, signer):
    def named(text):
        return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])

    now = datetime.now(UTC)
    builder = (
        x509.CertificateBuilder()
        .subject_name(named(name))
        .issuer_name(named(_AUTHORITY))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=1))
        .add_extension(x509.BasicConstraints(ca=key is signer, path_length=None), critical=True)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), critical=False
        )
    )
    if key is signer:
        only_signs_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
        builder = builder.add_extension(only_signs_certificates, critical=True)
    else:
        builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(name)]), critical=False)
    return builder.sign(signer, hashes.SHA256()).public_bytes(serialization.Encoding.PEM)
