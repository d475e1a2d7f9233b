from antiphon.server.ingest.otlp import routes as otlp
from antiphon.server.ingest.wandb import routes as wandb
from antiphon.server.ingest.weave import routes as weave

routes = [*otlp.routes, *weave.routes, *wandb.routes]
