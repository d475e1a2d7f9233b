from functools import partial
from typing import Annotated

import strawberry
from strawberry import ID

from antiphon.engine.accounts import access
from antiphon.resolvers.fields import mutation
from antiphon.schema import recording as given
from antiphon.schema.context import Context, Info
from antiphon.schema.describe import argument, field
from antiphon.schema.evaluation import Evaluation
from antiphon.schema.paging import After, Connection, First, page_size
from antiphon.schema.project import Project, ProjectPayload
from antiphon.schema.run import Run
from antiphon.schema.trace import Trace
from antiphon.schema.tracked import Origin, answer, origin_of
from antiphon.schema.tracked_paging import connection_of

ProjectId = Annotated[ID, argument("A project that the viewer is a member of.")]


@strawberry.type
class Query:
    @field
    def trackers(self, info: Info) -> list[str]:
        """The outside trackers that the operator lets the viewer attach to a project."""
        return access.trackers_for(info.context.engine.settings, info.context.viewer)

    @field
    async def runs(
        self, info: Info, project_id: ProjectId, first: First = 50, after: After = None
    ) -> Connection[Run] | None:
        """A project's runs, the last added first. Null, with an error, if its tracker is down."""
        origin, scope = await _open(info.context, project_id)
        wrap = partial(Run, origin=origin)
        return await connection_of(info.context, origin.tracker.runs, wrap, first, after, "runs", scope)

    @field
    async def search_runs(
        self,
        info: Info,
        project_id: ProjectId,
        query: Annotated[str, argument("What follows the @. Empty, the newest runs.")],
        first: First = 10,
    ) -> list[Run] | None:
        """For the @ picker: the best matches first, typos forgiven. Null, with an error, as for `runs`."""
        origin, _ = await _open(info.context, project_id)
        found = await answer(origin.tracker.search_runs(query, page_size(info.context, first)))
        return [Run(row=run, origin=origin) for run in found]

    @field
    async def traces(
        self, info: Info, project_id: ProjectId, first: First = 50, after: After = None
    ) -> Connection[Trace] | None:
        """A project's traces, the last added first. Null, with an error, if its tracker is down."""
        origin, scope = await _open(info.context, project_id)
        wrap = partial(Trace, origin=origin)
        return await connection_of(info.context, origin.tracker.traces, wrap, first, after, "traces", scope)

    @field
    async def evaluations(
        self, info: Info, project_id: ProjectId, first: First = 50, after: After = None
    ) -> Connection[Evaluation] | None:
        """A project's evaluations, the last added first. Null, with an error, if its tracker is down."""
        origin, scope = await _open(info.context, project_id)
        wrap = partial(Evaluation, origin=origin)
        return await connection_of(
            info.context, origin.tracker.evaluations, wrap, first, after, "evaluations", scope
        )


@strawberry.type
class Mutation:
    @mutation
    async def set_project_tracker(self, info: Info, input: given.SetProjectTrackerInput) -> ProjectPayload:
        """Chooses the tracker that all of a project's members read. Only its owner may."""
        engine, viewer = info.context.actor
        project_id = Project.decode(input.project_id, "projectId")
        project = await engine.tracking.choose(viewer, project_id, input.tracker, input.experiment)
        return ProjectPayload(project=Project(row=project))


async def _open(context: Context, project_id: ID) -> tuple[Origin, object]:
    """The project's tracker, and what tells its cursors from another's."""
    project = await access.joined_project(context.viewer, Project.decode(project_id))
    return await origin_of(context, project), (project.id, project.tracker, project.tracker_scope)
