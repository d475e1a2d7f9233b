"""The built-in tracker. JSON is kept as text: PostgreSQL's own type reorders keys and refuses NaN and NUL."""

from datetime import datetime
from uuid import UUID

from tortoise import Model, fields

from antiphon.models.base import Row
from antiphon.models.projects import Project


class Catalog(Model):
    """Every write to a project's tracker is made under this row's lock."""

    id = fields.UUIDField(primary_key=True)
    """The project's."""
    project: fields.ForeignKeyRelation[Project] = fields.ForeignKeyField("antiphon.Project", db_index=True)
    names_version = fields.BigIntField()
    """Rises when runs come, go or change order, so that each node knows when its picker's index is stale."""

    class Meta:
        table = "catalog"


class TrackedRun(Row):
    project: fields.ForeignKeyRelation[Project] = fields.ForeignKeyField("antiphon.Project")
    project_id: UUID
    name = fields.CharField(250)
    version = fields.BigIntField()
    state = fields.CharField(32)
    started_at = fields.DatetimeField()
    ended_at: datetime | None = fields.DatetimeField(null=True)
    config = fields.TextField()
    summary = fields.TextField()
    """Each metric's last step and value."""

    class Meta:
        table = "tracked_run"
        unique_together = (("project", "name"),)
        indexes = (("project_id", "started_at", "id"), ("project_id", "state"), ("project_id", "ended_at"))


class PointBlock(Model):
    """A stretch of one metric's history. A metric's blocks never overlap."""

    id = fields.BigIntField(primary_key=True)
    run: fields.ForeignKeyRelation[TrackedRun] = fields.ForeignKeyField("antiphon.TrackedRun")
    metric = fields.CharField(250)
    first_step = fields.BigIntField()
    last_step = fields.BigIntField()
    points = fields.BinaryField()

    class Meta:
        table = "point_block"
        indexes = (("run_id", "metric", "last_step", "first_step"),)


class TrackedTrace(Row):
    project: fields.ForeignKeyRelation[Project] = fields.ForeignKeyField("antiphon.Project")
    key = fields.CharField(250)
    summary = fields.TextField()
    spans = fields.TextField()

    class Meta:
        table = "tracked_trace"
        unique_together = (("project", "key"),)
        indexes = (("project_id", "id"),)


class TrackedEvaluation(Row):
    project: fields.ForeignKeyRelation[Project] = fields.ForeignKeyField("antiphon.Project")
    name = fields.CharField(250)
    version = fields.BigIntField()
    totals = fields.TextField()
    """Each score's sum and count. The sum is a fraction, so that replacing an example leaves no error."""

    class Meta:
        table = "tracked_evaluation"
        unique_together = (("project", "name"),)


class TrackedExample(Model):
    id = fields.BigIntField(primary_key=True)
    evaluation: fields.ForeignKeyRelation[TrackedEvaluation] = fields.ForeignKeyField(
        "antiphon.TrackedEvaluation"
    )
    key = fields.CharField(250)
    content = fields.TextField()

    class Meta:
        table = "tracked_example"
        unique_together = (("evaluation", "key"),)
        indexes = (("evaluation_id", "id"),)
