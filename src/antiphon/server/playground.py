from starlette.responses import FileResponse, Response

from antiphon.server.static_files import STATIC

PLAYGROUND = STATIC / "playground"
CDN = "https://cdn.jsdelivr.net/npm"
# The page holds a token, so it runs only our scripts and these exact packages.
PACKAGES = " ".join(
    f"{CDN}/{package}/"
    for package in ("react@18.3.1", "react-dom@18.3.1", "graphiql@3.8.3", "graphql-ws@6.4.3")
)
POLICY = (
    f"default-src 'none'; script-src 'self' {PACKAGES}; style-src 'self' 'unsafe-inline' {PACKAGES}; "
    "font-src data:; img-src data:; connect-src 'self'; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'none'"
)


def playground() -> Response:
    headers = {
        "Content-Security-Policy": POLICY,
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-cache",
    }
    return FileResponse(PLAYGROUND / "index.html", headers=headers)
