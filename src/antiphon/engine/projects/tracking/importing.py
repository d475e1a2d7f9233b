from antiphon.engine.accounts import access
from antiphon.engine.core.ids import public_id, split_id
from antiphon.engine.core.refusal import Code, Refusal
from antiphon.engine.core.text import storable, valid_name
from antiphon.models.accounts import User
from antiphon.models.projects import Project


async def import_target(name_or_id: str, user_name: str | None) -> tuple[Project | None, User | None]:
    """The project that an operator means. If there is none yet, the user to make it for."""
    user = await User.get_or_none(name=storable(user_name)[:255]) if user_name else None
    if user_name and user is None:
        raise Refusal(Code.NOT_FOUND, f'There is no user "{user_name}". `antiphon token create` makes one.')
    projects = access.visible(Project, user.id) if user else Project.all()
    parts = split_id(name_or_id)
    found = await (projects.filter(id=parts[1]) if parts else projects.filter(name=valid_name(name_or_id)))
    if len(found) > 1:
        ids = ", ".join(public_id("project", project.id) for project in found)
        raise Refusal(
            Code.INVALID, f'Several projects are called "{name_or_id}". Add --user, or use an id: {ids}.'
        )
    if found:
        return found[0], user
    if parts or user is None:
        advice = "" if parts else " To make it, name its owner with --user."
        raise Refusal(Code.NOT_FOUND, f'There is no project "{name_or_id}".{advice}')
    return None, user
