from contextlib import AbstractAsyncContextManager
from uuid import UUID

from antiphon.engine.projects import joined_project, require_owner
from antiphon.engine.refusal import Code, Refusal, not_found
from antiphon.engine.store import Service, Store, command
from antiphon.engine.text import NAME_CHARACTERS, required
from antiphon.engine.tools.tool import Tool
from antiphon.engine.tracking.recording import Recording
from antiphon.engine.tracking.sources import Sources, refusing_outages
from antiphon.engine.tracking.tools.charts import chart_tools
from antiphon.engine.tracking.tools.evaluations import evaluation_tools
from antiphon.engine.tracking.tools.runs import run_tools
from antiphon.engine.tracking.tools.traces import trace_tools
from antiphon.models.accounts import User
from antiphon.models.projects import Project


class Tracking(Service):
    def __init__(self, store: Store) -> None:
        super().__init__(store)
        self.sources = Sources(store)
        self.recording = Recording(store)

    def connected(self) -> AbstractAsyncContextManager[None]:
        return self.sources.connected()

    def tools(self) -> list[Tool]:
        kinds = run_tools, trace_tools, evaluation_tools, chart_tools
        return [tool for make in kinds for tool in make(self.sources)]

    def offered_to(self, user: User) -> list[str]:
        return [name for name, tracker in self.settings.trackers.items() if tracker.admits(user.name)]

    @command
    async def choose(self, user: User, project_id: UUID, name: str | None, experiment: str | None) -> Project:
        """What the built-in tracker holds stays, and shows again when the project returns to it."""
        require_owner(user, await joined_project(user, project_id))
        if name is None and experiment is not None:
            raise Refusal(Code.INVALID, "The built-in tracker has no experiments.", "experiment")
        if name is not None:
            if name not in self.offered_to(user):
                raise not_found("tracker", "tracker")
            experiment = required(experiment or "", NAME_CHARACTERS, "experiment")
            with refusing_outages("tracker"):
                is_offered = self.settings.trackers[name].offers(experiment)
                if not (is_offered and await self.sources.experiment_id(name, experiment)):
                    raise not_found("experiment", "experiment")
        async with self.store.transaction():
            project = await joined_project(user, project_id, lock=True)
            choice = {"tracker": name, "tracker_scope": experiment}
            await project.update_from_dict(choice).save(update_fields=choice)
        return project
