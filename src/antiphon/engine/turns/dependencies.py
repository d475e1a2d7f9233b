from collections.abc import Mapping
from dataclasses import dataclass

from antiphon.agent.model import Model
from antiphon.engine.conversations.attachments import Attachments
from antiphon.engine.projects.tracking.sources import Sources
from antiphon.engine.turns.ticker import Ticker
from antiphon.engine.turns.tools.toolbox import Toolbox
from antiphon.sandbox.workspaces import Workspaces


@dataclass(frozen=True)
class TurnDependencies:
    models: Mapping[str, Model]
    toolbox: Toolbox
    attachments: Attachments
    sources: Sources
    workspaces: Workspaces
    ticker: Ticker
