from uuid import UUID

from tortoise.queryset import QuerySet

from antiphon.engine.change import Change, finish_all
from antiphon.engine.refusal import Code, Refusal, not_found
from antiphon.engine.store import Commit, Service, command, locked
from antiphon.engine.text import NAME_CHARACTERS, bounded, valid_name
from antiphon.models.accounts import User
from antiphon.models.conversations import Conversation
from antiphon.models.projects import Membership, Project


def joined_projects(user: User) -> QuerySet[Project]:
    return Project.filter(memberships__user_id=user.id)


async def joined_project(user: User, project_id: UUID, *, lock: bool = False) -> Project:
    """With `lock`, the user stays a member until the transaction ends."""
    rows = Project.filter(id=project_id)
    project = await (locked(rows) if lock else rows).first()
    if project is None or not await Membership.exists(project_id=project_id, user_id=user.id):
        raise not_found("project", "projectId")
    return project


def require_owner(user: User, project: Project) -> None:
    if project.owner_id != user.id:
        raise Refusal(Code.FORBIDDEN, "Only the project's owner can do that.", "projectId")


class Projects(Service):
    @command
    async def create(self, user: User, name: str, context: str) -> Project:
        name, context = valid_name(name), bounded(context, self.limits.context_characters, "context")
        async with self.store.transaction():
            project = await Project.create(owner_id=user.id, name=name, context=context)
            await Membership.create(project_id=project.id, user_id=user.id)
        return project

    @command
    async def update(self, user: User, project_id: UUID, name: str | None, context: str | None) -> Project:
        async with self.store.transaction():
            project = await joined_project(user, project_id, lock=True)
            if name is not None:
                project.name = valid_name(name)
            if context is not None and context != project.context:
                project.context = bounded(context, self.limits.context_characters, "context")
                project.context_version += 1
            await project.save()
        return project

    @command
    async def delete(self, user: User, project_id: UUID) -> None:
        async with self.store.transaction() as commit:
            project = await joined_project(user, project_id, lock=True)
            require_owner(user, project)
            await self._take_out(commit, Conversation.filter(project_id=project_id))
            await project.delete()

    @command
    async def add_member(self, user: User, project_id: UUID, user_name: str) -> Project:
        async with self.store.transaction():
            project = await joined_project(user, project_id, lock=True)
            require_owner(user, project)
            member = await User.get_or_none(name=bounded(user_name.strip(), NAME_CHARACTERS, "userName"))
            if member is None:
                raise not_found("user", "userName")
            if not await Membership.exists(project_id=project_id, user_id=member.id):
                self.check_room(await Membership.filter(project_id=project_id).count(), "members")
                await Membership.create(project_id=project_id, user_id=member.id)
        return project

    @command
    async def remove_member(self, user: User, project_id: UUID, member_id: UUID) -> Project:
        """The owner removes anyone else, and anyone else themselves. They keep their conversations."""
        async with self.store.transaction() as commit:
            project = await joined_project(user, project_id, lock=True)
            if member_id != user.id:
                require_owner(user, project)
            if member_id == project.owner_id:
                raise Refusal(Code.INVALID, "The owner cannot leave a project. Delete it instead.")
            if not await Membership.filter(project_id=project_id, user_id=member_id).delete():
                raise not_found("member", "userId")
            await self._take_out(commit, Conversation.filter(project_id=project_id, owner_id=member_id))
        return project

    async def _take_out(self, commit: Commit, conversations: QuerySet[Conversation]) -> None:
        changes = [Change(self.store, commit, conversation) for conversation in await locked(conversations)]
        for change in changes:
            change.set(project_id=None)
        await finish_all(changes)
