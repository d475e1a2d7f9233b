from starlette.responses import HTMLResponse, Response

from antiphon.server.static_files import STATIC

PLAYGROUND = STATIC / "playground"
LIBRARIES = PLAYGROUND / "assets" / "libraries"
"""Our own copy of GraphiQL and what it needs, which is made along with the web app."""
CDN = "https://cdn.jsdelivr.net/npm/"
PACKAGES = ("react@18.3.1", "react-dom@18.3.1", "graphiql@3.8.3", "graphql-ws@6.4.3")


def playground() -> Response:
    is_built = all((LIBRARIES / package).is_dir() for package in PACKAGES)
    # The page holds a token, so it runs only our scripts and these exact packages.
    sources = " ".join(["'self'", *([] if is_built else [f"{CDN}{package}/" for package in PACKAGES])])
    policy = (
        f"default-src 'none'; script-src {sources}; style-src {sources} 'unsafe-inline'; "
        "font-src data:; img-src data:; connect-src 'self'; frame-ancestors 'none'; "
        "base-uri 'none'; form-action 'none'"
    )
    headers = {
        "Content-Security-Policy": policy,
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-cache",
    }
    html = (PLAYGROUND / "index.html").read_text(encoding="utf-8")
    html = html.replace("{libraries}", "playground/libraries/" if is_built else CDN)
    return HTMLResponse(html, headers=headers)
