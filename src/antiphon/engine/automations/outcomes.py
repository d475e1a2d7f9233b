from antiphon.models.automations import Firing, FiringStatus
from antiphon.models.conversations import Conversation
from antiphon.models.transcript import Turn, TurnStatus


async def record_outcome(conversation: Conversation, turn: Turn) -> None:
    """A firing ends as the first turn of its conversation does."""
    if conversation.automation_id is None or turn.position > 0:
        return
    firing = Firing.filter(conversation_id=conversation.id)
    if turn.status is TurnStatus.COMPLETED:
        await firing.update(status=FiringStatus.FINISHED, error=None)
    else:
        await firing.update(status=FiringStatus.FAILED, error=turn.error or "The turn was stopped.")
