from antiphon.engine.core.text import excerpt, storable
from antiphon.models.accounts import AuditAction, AuditEntry, User

DETAIL_CHARACTERS = 1_000


async def audit(
    action: AuditAction, actor: User | None, subject: User | None = None, detail: str = ""
) -> None:
    """Inside the transaction that acts, so that the log has all that happened and nothing else."""
    await AuditEntry.create(
        action=action,
        actor_name=actor and actor.name,
        subject_name=subject and subject.name,
        detail=storable(excerpt(detail, DETAIL_CHARACTERS)),
    )
