import strawberry

from antiphon.models import projects
from antiphon.schema.describe import object_type


@object_type
class ProjectTracking:
    """The fields of `Project` that read its tracker."""

    row: strawberry.Private[projects.Project]
