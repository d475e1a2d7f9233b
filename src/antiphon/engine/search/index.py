"""The full-text index: FTS5 on SQLite, a tsvector on PostgreSQL. Both are given finished terms."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple
from uuid import UUID

from antiphon.engine.search.terms import Wanted, index_terms
from antiphon.engine.storage.database import Database
from antiphon.models.conversations import Conversation
from antiphon.models.search import SearchEntry

TERM_BYTES = 900_000  # A tsvector holds 1 MB.
_ENTRIES = (
    "DELETE FROM search_terms WHERE rowid IN (SELECT id FROM search_entry WHERE conversation_id = $1{})"
)


class Match(NamedTuple):
    entry_id: int
    conversation_id: UUID
    item_id: UUID | None


class SearchIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._is_postgres = database.dialect == "postgres"

    async def add(self, conversation: Conversation, item_id: UUID | None, text: str) -> None:
        entry = await SearchEntry.create(conversation_id=conversation.id, item_id=item_id)
        await self._insert([[entry.id, _terms(conversation.owner_id, text)]])

    async def add_all(self, conversation: Conversation, texts: dict[UUID, str]) -> None:
        """The messages of a conversation that has no entries yet."""
        await SearchEntry.bulk_create(
            [SearchEntry(conversation_id=conversation.id, item_id=item) for item in texts]
        )
        entries = await SearchEntry.filter(conversation_id=conversation.id).values_list("id", "item_id")
        await self._insert([[entry, _terms(conversation.owner_id, texts[item])] for entry, item in entries])

    async def _insert(self, rows: list[list[object]]) -> None:
        terms = "array_to_tsvector(string_to_array($2, ' '))" if self._is_postgres else "$2"
        await self._database.execute_many(
            f"INSERT INTO search_terms (rowid, terms) VALUES ($1, {terms})", rows
        )

    async def remove_title(self, conversation_id: UUID) -> None:
        await self._database.query(_ENTRIES.format(" AND item_id IS NULL"), str(conversation_id))
        await SearchEntry.filter(conversation_id=conversation_id, item_id=None).delete()

    async def remove_conversation(self, conversation_id: UUID) -> None:
        await self._database.query(_ENTRIES.format(""), str(conversation_id))

    async def find(
        self, owner_id: UUID, project_id: UUID | None, wanted: Sequence[Wanted], *, below: int, limit: int
    ) -> list[Match]:
        """The newest entries with every term. Terms hold no punctuation, so quoting them is enough."""
        wanted = [*wanted, Wanted(_owner_term(owner_id), is_prefix=False)]
        if self._is_postgres:
            matches = "terms @@ $1::text::tsquery"
            query = " & ".join(f"'{term}'{':*' * is_prefix}" for term, is_prefix in wanted)
        else:
            matches = "search_terms MATCH $1"
            query = " ".join(f'"{term}"{"*" * is_prefix}' for term, is_prefix in wanted)
        in_project = "AND (SELECT project_id FROM conversation WHERE id = entry.conversation_id) = $4"
        rows = await self._database.query(
            f"""
            SELECT entry.id, entry.conversation_id, entry.item_id
            FROM search_terms CROSS JOIN search_entry AS entry
            WHERE entry.id = search_terms.rowid AND {matches} AND search_terms.rowid < $2
                {in_project if project_id else ""}
            ORDER BY search_terms.rowid DESC LIMIT $3
            """,
            *(query, below, limit),
            *([str(project_id)] if project_id else []),
        )
        return [
            Match(row["id"], UUID(str(row["conversation_id"])), row["item_id"] and UUID(str(row["item_id"])))
            for row in rows
        ]


def _owner_term(owner_id: UUID) -> str:
    """No text gives this term, since § is no letter."""
    return f"§{owner_id.hex}"


def _terms(owner_id: UUID, text: str) -> str:
    terms = [_owner_term(owner_id), *index_terms(text)]
    sizes = accumulate(len(term.encode()) for term in terms)
    return " ".join(term for term, size in zip(terms, sizes, strict=True) if size < TERM_BYTES)
