"""Finding what a model names, in the projects that its conversation may read."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import ConfigDict, Field

from antiphon.engine.accounts import access
from antiphon.engine.core.refusal import Code, Refusal
from antiphon.engine.projects.tracking.sources import Sources, refusing_outages
from antiphon.engine.turns.tools.tool import Arguments, Call
from antiphon.models.attachments import Attachment
from antiphon.models.conversations import Conversation
from antiphon.models.projects import Project
from antiphon.trackers.describe.text import fitted, literal
from antiphon.trackers.series import LARGEST_STEP, StepRange
from antiphon.trackers.tracker import Tracker, read_pages
from antiphon.trackers.values import Evaluation, Run

T = TypeVar("T", Run, Evaluation)
Name = Annotated[str, Field(max_length=250)]
Step = Annotated[int, Field(ge=-LARGEST_STEP, le=LARGEST_STEP)]

RESULT_CHARACTERS = 8000


def _shorten(schema: dict[str, Any]) -> None:
    """The specs are in every prompt. The bounds still hold, and a model that breaks one is told."""
    for parameter in schema["properties"].values():
        parameter |= parameter.pop("anyOf", [{}])[0]
        for keyword in "default", "minimum", "maximum", "exclusiveMaximum", "maxLength", "minItems":
            parameter.pop(keyword, None)
            parameter.get("items", {}).pop(keyword, None)


class InProject(Arguments):
    model_config = ConfigDict(json_schema_extra=_shorten)

    project: Name | None = None
    """If not the conversation's own."""


class InSteps(InProject):
    first_step: Step | None = None
    last_step: Step | None = None

    @property
    def steps(self) -> StepRange:
        return StepRange(self.first_step, self.last_step)


@dataclass(frozen=True)
class Scope:
    project: Project
    tracker: Tracker

    async def runs(self, names: Sequence[str]) -> list[Run]:
        by_key = await self.tracker.runs_by_key(names)
        found = [
            by_key.get(name) or _named("run", name, await self.tracker.search_runs(name, 5)) for name in names
        ]
        return list({run.key: run for run in found}.values())

    async def evaluations(self, names: Sequence[str]) -> list[Evaluation]:
        found = [
            await self.tracker.evaluation(name)
            or _named("evaluation", name, (await read_pages(self.tracker.evaluations, 1000)).entries)
            for name in names
        ]
        return list({evaluation.key: evaluation for evaluation in found}.values())


async def readable_projects(conversation: Conversation) -> list[Project]:
    """Its own project first, then those of its attachments, the latest first."""
    attachments = Attachment.filter(conversation_id=conversation.id, project_id__isnull=False)
    attached = [project_id for (project_id,) in await attachments.order_by("-id").values_list("project_id")]
    ids = [each for each in dict.fromkeys([conversation.project_id, *attached]) if each]
    projects = await access.visible(Project, conversation.owner_id).filter(id__in=ids) if ids else []
    return sorted(projects, key=lambda project: ids.index(project.id))


@asynccontextmanager
async def scope_of(sources: Sources, arguments: InProject, call: Call) -> AsyncIterator[Scope]:
    projects = await readable_projects(call.conversation)
    project = next((each for each in projects if arguments.project in (None, "", each.name)), None)
    if project is None:
        names = fitted((literal(each.name) for each in projects), len(projects), 500)
        raise Refusal(Code.NOT_FOUND, f"This conversation cannot read that project. It can read: {names}.")
    with refusing_outages():
        yield Scope(project, await sources.tracker_of(project))


def _named(noun: str, name: str, candidates: Sequence[T]) -> T:
    same = [each for each in candidates if each.name == name]
    if len(same) == 1:
        return same[0]
    if same:
        ids = fitted((literal(each.key) for each in same), len(same), 500)
        raise Refusal(
            Code.INVALID, f"Several {noun}s are called {literal(name)}. Use one of their ids: {ids}."
        )
    others = fitted((literal(each.name) for each in candidates), len(candidates), 500)
    raise Refusal(Code.NOT_FOUND, f"There is no {noun} {literal(name)}. Some that there are: {others}.")
