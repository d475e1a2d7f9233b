"""Writing to the built-in tracker."""

from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, closing
from uuid import UUID

from tortoise.expressions import F

from antiphon.engine.accounts import access
from antiphon.engine.core.refusal import Code, Refusal, not_found
from antiphon.engine.core.store import Service, Store, command
from antiphon.engine.projects.tracking.builtin import stored_key
from antiphon.engine.projects.tracking.ids import Reference
from antiphon.engine.projects.tracking.plan import Plan
from antiphon.engine.projects.tracking.sources import Sources
from antiphon.engine.storage.tracking import lock_catalog
from antiphon.models.accounts import User
from antiphon.models.projects import Project
from antiphon.models.tracking import Catalog, TrackedEvaluation, TrackedRun, TrackedTrace
from antiphon.trackers.records import Record
from antiphon.trackers.spool import Spool


class Recording(Service):
    def __init__(self, store: Store, sources: Sources | None = None) -> None:
        super().__init__(store)
        self._sources = sources or Sources(store)

    @command
    async def record(
        self, user: User, project_id: UUID, records: Iterable[Record], *, run: str | None = None
    ) -> None:
        """All of the records or none. `run` names one that must exist already."""
        await self._sources.require_built_in(await access.joined_project(user, project_id))
        with closing(Spool()) as spool:
            try:
                for record in records:
                    spool.add(record)
            except ValueError as error:
                raise Refusal(
                    Code.LIMIT_REACHED, "That is too much for one call. Send it in parts."
                ) from error
            async with self._writing(project_id):
                if run is not None and not await TrackedRun.exists(
                    project_id=project_id, name=stored_key(run)
                ):
                    raise not_found("run", "runId")
                plan = Plan(self.store.database, project_id, spool)
                await plan.make()
                await self._apply(project_id, plan)

    async def import_spool(self, project: Project, spool: Spool, on_points: Callable[[int], None]) -> None:
        """All of it or none. The slow part is done before the transaction, which only writes rows."""
        await self._sources.require_built_in(project)
        plan = Plan(self.store.database, project.id, spool, on_points)
        versions = await plan.versions()
        await plan.make()
        await self._commit_import(project.id, plan, versions)

    @command
    async def _commit_import(
        self, project_id: UUID, plan: Plan, versions: set[tuple[str, object, int]]
    ) -> None:
        async with self._writing(project_id):
            if changed := versions ^ await plan.versions():
                name = min(name for name, _, _ in changed)
                raise Refusal(
                    Code.INVALID, f'Something else wrote to "{name}" meanwhile. Run the import again.'
                )
            await self._apply(project_id, plan)

    @command
    async def delete(self, user: User, kind: str, which: Reference) -> None:
        project_id, key = which.project_id, stored_key(which.key)
        await self._sources.require_built_in(await access.joined_project(user, project_id))
        async with self._writing(project_id):
            match kind:
                case "run":
                    count = await TrackedRun.filter(project_id=project_id, name=key).delete()
                    await _note_names_changed(project_id)
                case "trace":
                    count = await TrackedTrace.filter(project_id=project_id, key=key).delete()
                case _:
                    count = await TrackedEvaluation.filter(project_id=project_id, name=key).delete()
            if not count:
                raise not_found(kind, f"{kind}Id")

    @asynccontextmanager
    async def _writing(self, project_id: UUID) -> AsyncIterator[None]:
        async with self.store.transaction():
            if not await lock_catalog(self.store.database, project_id):
                raise not_found("project", "projectId")
            yield

    async def _apply(self, project_id: UUID, plan: Plan) -> None:
        await plan.statements.apply(self.store.database)
        if plan.changes_names:
            await _note_names_changed(project_id)


async def _note_names_changed(project_id: UUID) -> None:
    await Catalog.filter(id=project_id).update(names_version=F("names_version") + 1)
