import strawberry

from antiphon.resolvers.fields import mutation
from antiphon.schema import message_changes as given
from antiphon.schema.attachment import attachment_requests
from antiphon.schema.context import Info
from antiphon.schema.conversation_changes import ConversationPayload


@strawberry.type
class Mutation:
    @mutation
    async def promote_queued_message(
        self, info: Info, input: given.PromoteQueuedMessageInput
    ) -> ConversationPayload:
        """Interrupts the current turn and runs this message now. The others keep their order."""
        engine, viewer = info.context.actor
        return ConversationPayload.of(await engine.queue.promote(viewer, input.row_id))

    @mutation
    async def edit_queued_message(
        self, info: Info, input: given.EditQueuedMessageInput
    ) -> ConversationPayload:
        """Moves this message, with its attachments, out of the queue and into the draft."""
        engine, viewer = info.context.actor
        return ConversationPayload.of(await engine.queue.move_to_draft(viewer, input.row_id))

    @mutation
    async def delete_queued_message(
        self, info: Info, input: given.DeleteQueuedMessageInput
    ) -> ConversationPayload:
        """Takes this message out of the queue for good."""
        engine, viewer = info.context.actor
        return ConversationPayload.of(await engine.queue.delete(viewer, input.row_id))

    @mutation
    async def steer_queued_message(
        self, info: Info, input: given.SteerQueuedMessageInput
    ) -> ConversationPayload:
        """Hands this message to the active turn at its next step, without interrupting it. If the turn ends
        first, the message runs next."""
        engine, viewer = info.context.actor
        return ConversationPayload.of(await engine.queue.steer(viewer, input.row_id))

    @mutation
    async def update_queued_message(
        self, info: Info, input: given.UpdateQueuedMessageInput
    ) -> ConversationPayload:
        """Changes this message where it waits."""
        engine, viewer = info.context.actor
        attachments = None if input.attachments is None else attachment_requests(input.attachments)
        return ConversationPayload.of(
            await engine.queue.update(viewer, input.row_id, input.text, attachments)
        )

    @mutation
    async def move_queued_message(
        self, info: Info, input: given.MoveQueuedMessageInput
    ) -> ConversationPayload:
        """Gives this message another place in the queue, behind any that steer. It stops steering itself."""
        engine, viewer = info.context.actor
        return ConversationPayload.of(await engine.queue.move(viewer, input.row_id, input.position))

    @mutation
    async def pause_queue(self, info: Info, input: given.PauseQueueInput) -> ConversationPayload:
        """Keeps waiting messages from starting when the active turn ends."""
        engine, viewer = info.context.actor
        return ConversationPayload.of(
            await engine.queue.pause(viewer, input.row_id, stop_turn=input.stop_turn)
        )

    @mutation
    async def resume_queue(self, info: Info, input: given.ResumeQueueInput) -> ConversationPayload:
        """Ends a pause. If the conversation is HELD, after a failure too, the head of the queue starts."""
        engine, viewer = info.context.actor
        return ConversationPayload.of(await engine.queue.resume(viewer, input.row_id))
