"""The operator's limits on tools, MCP servers and models. They bind every agent that works for a user."""

from fnmatch import fnmatchcase
from typing import Literal
from uuid import UUID

from antiphon.engine.storage.finding import find
from antiphon.models.accounts import User
from antiphon.settings.access import AccessSettings, Allowance

Kind = Literal["tools", "mcp", "models"]


class Allowed:
    def __init__(self, settings: AccessSettings, user: User | None) -> None:
        own: list[Allowance] = [settings.users[user.name]] if user and user.name in settings.users else []
        groups: list[Allowance] = [
            group
            for key, group in settings.groups.items()
            if user and (user.name in group.members or key in (user.groups or ()))
        ]
        self._levels = own, groups, [settings.everyone]

    def admits(self, kind: Kind, name: str) -> bool:
        """The user's own list decides. Without one, any of their groups' does, and then everyone's."""
        for level in self._levels:
            if lists := [getattr(each, kind) for each in level if getattr(each, kind) is not None]:
                return any(fnmatchcase(name, pattern) for patterns in lists for pattern in patterns)
        return True


async def allowed_for(settings: AccessSettings, user_id: UUID) -> Allowed:
    return Allowed(settings, await find(User, id=user_id) if settings.limits_anyone else None)
