from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from antiphon.server.playground import PLAYGROUND

routes = [Mount("/playground", StaticFiles(directory=PLAYGROUND / "assets"))]
