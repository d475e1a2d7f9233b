from uuid import UUID

from tortoise.queryset import QuerySet

from antiphon.engine.accounts import access
from antiphon.engine.accounts.audit import audit
from antiphon.engine.accounts.watchers import tell, tell_watchers
from antiphon.engine.core.announcements import ProjectLost
from antiphon.engine.core.change import Change, finish_all
from antiphon.engine.core.commit import Commit
from antiphon.engine.core.refusal import Code, Refusal, changed_elsewhere, not_found
from antiphon.engine.core.store import Service, command, locked
from antiphon.engine.core.text import bounded, valid_name
from antiphon.engine.projects.tracking.emptying import empty_tracker
from antiphon.models.accounts import AuditAction, User
from antiphon.models.conversations import Conversation
from antiphon.models.projects import Invitation, Membership, Project


class Projects(Service):
    @command
    async def create(self, user: User, name: str, context: str) -> Project:
        async with self.store.transaction():
            await access.lock_user(user.id)
            return await self.add(user, name, context)

    async def add(self, user: User, name: str, context: str) -> Project:
        """Inside a transaction that has locked the user."""
        name, context = valid_name(name), bounded(context, self.limits.context_characters, "context")
        await self.check_room(Project.filter(owner_id=user.id), "projects of your own")
        project = await Project.create(owner_id=user.id, name=name, context=context)
        await Membership.create(project_id=project.id, user_id=user.id)
        await tell_watchers(project)
        return project

    @command
    async def update(
        self, user: User, project_id: UUID, name: str | None, context: str | None, base_version: int | None
    ) -> Project:
        async with self.store.transaction():
            project = await access.editable_project(user, project_id, lock=True)
            if base_version not in (None, project.context_version):
                raise changed_elsewhere("project's context")
            if name is not None:
                project.name = valid_name(name)
            if context is not None and context != project.context:
                project.context = bounded(context, self.limits.context_characters, "context")
                project.context_version += 1
            await project.save()
            await tell_watchers(project)
        return project

    @command
    async def delete(self, user: User, project_id: UUID) -> None:
        await empty_tracker(self.store, project_id, lambda: access.owned_project(user, project_id))
        async with self.store.transaction() as commit:
            project = await access.owned_project(user, project_id, lock=True)
            await self.store.announcer.announce(ProjectLost(project, None))
            await self._take_out(commit, Conversation.filter(project_id=project_id))
            await tell_watchers(project)
            for invitation in await Invitation.filter(project_id=project_id):
                tell([invitation.user_id], "invitation", invitation.id)
            await project.delete()

    @command
    async def remove_member(self, user: User, project_id: UUID, member_id: UUID) -> Project:
        """The member keeps their conversations, which leave the project."""
        async with self.store.transaction() as commit:
            project = await access.project_to_remove_from(user, project_id, member_id)
            if member_id == project.owner_id:
                raise Refusal(Code.INVALID, "The owner cannot leave a project. Delete it instead.")
            await tell_watchers(project)
            if not await Membership.filter(project_id=project_id, user_id=member_id).delete():
                raise not_found("member", "userId")
            await audit(AuditAction.MEMBER_REMOVED, user, await User.get(id=member_id), project.name)
            await self.store.announcer.announce(ProjectLost(project, member_id))
            await self._take_out(commit, Conversation.filter(project_id=project_id, owner_id=member_id))
        return project

    async def _take_out(self, commit: Commit, conversations: QuerySet[Conversation]) -> None:
        changes = [Change(self.store, commit, conversation) for conversation in await locked(conversations)]
        for change in changes:
            change.set(project_id=None)
        await finish_all(changes)
