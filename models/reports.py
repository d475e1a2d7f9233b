from uuid import UUID

from tortoise import fields

from antiphon.models.base import Row, now
from antiphon.models.projects import Project


class Report(Row):
    project: fields.ForeignKeyRelation[Project] = fields.ForeignKeyField("antiphon.Project")
    project_id: UUID
    author_name = fields.TextField()
    title = fields.TextField()
    text = fields.TextField()
    version = fields.IntField(default=1)
    updated_at = fields.DatetimeField(default=now)

    class Meta:
        table = "report"
        indexes = (("project_id", "id"),)


class Figure(Row):
    """A report's own copy of an image, so that it outlives the conversation and shows nothing else of it."""

    report: fields.ForeignKeyRelation[Report] = fields.ForeignKeyField("antiphon.Report", db_index=True)
    report_id: UUID
    source = fields.TextField()
    """What the report's Markdown gives as the image's address."""
    media_type = fields.CharField(32)
    content = fields.BinaryField()

    class Meta:
        table = "figure"
