"""The full-text index: FTS5 on SQLite, a tsvector on PostgreSQL. Both are given finished terms."""

from collections.abc import Sequence
from contextlib import aclosing
from typing import NamedTuple
from uuid import UUID

from antiphon.engine.storage.database import Database
from antiphon.engine.storage.search_terms import Wanted, term_sections
from antiphon.models.conversations import Conversation
from antiphon.models.search import SearchEntry

TERM_BYTES = 1_000_000  # With a space after each. A tsvector holds 1 MB.
SECTIONS_A_TRANSACTION = 5
_ENTRIES = (
    "DELETE FROM search_terms WHERE rowid IN (SELECT id FROM search_entry WHERE conversation_id = $1{})"
)
FEW_COMPLETIONS = 50
# A space sorts before every letter, so each step is a seek to the next term.
_COMPLETIONS = f"""
    WITH RECURSIVE completion (term) AS (
        SELECT (SELECT term FROM search_terms_vocabulary WHERE term BETWEEN $1 AND $2)
        UNION ALL
        SELECT (SELECT term FROM search_terms_vocabulary WHERE term BETWEEN completion.term || ' ' AND $2)
        FROM completion WHERE term IS NOT NULL LIMIT {FEW_COMPLETIONS + 1}
    )
    SELECT term FROM completion WHERE term IS NOT NULL
"""


class Match(NamedTuple):
    """Ids are as the database gave them: most matches are passed over, and parsing them is slow."""

    entry_id: int
    conversation_id: UUID | str
    item_id: UUID | str | None


class MatchPage(NamedTuple):
    matches: list[Match]
    """The latest of each conversation, the latest first."""
    goes_on_below: int | None


class SearchIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._is_postgres = database.dialect == "postgres"

    async def add(self, conversation: Conversation, item_id: UUID | None, text: str) -> None:
        """For a long text, work its terms out beforehand and use `add_terms`, so that no writer waits."""
        async with aclosing(term_sections(text)) as sections:
            for _ in range(SECTIONS_A_TRANSACTION):
                if (terms := await anext(sections, None)) is None:
                    break
                await self.add_terms(conversation, item_id, terms)

    async def add_terms(self, conversation: Conversation, item_id: UUID | None, terms: list[str]) -> None:
        entry = await SearchEntry.create(conversation_id=conversation.id, item_id=item_id)
        await self._insert([[entry.id, _joined(conversation.owner_id, terms)]])

    async def add_all(self, conversation: Conversation, terms: dict[UUID, list[str]]) -> None:
        """By the id of the item."""
        await SearchEntry.bulk_create(
            [SearchEntry(conversation_id=conversation.id, item_id=item) for item in terms]
        )
        latest = SearchEntry.filter(conversation_id=conversation.id).order_by("-id").limit(len(terms))
        entries = await latest.values_list("id", "item_id")
        await self._insert(
            [[entry, _joined(conversation.owner_id, terms[item])] for entry, item in reversed(entries)]
        )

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

    async def remove_items(self, conversation_id: UUID, item_ids: Sequence[UUID]) -> None:
        marks = ", ".join(f"${number}" for number in range(2, len(item_ids) + 2))
        await self._database.query(
            _ENTRIES.format(f" AND item_id IN ({marks})"), *map(str, [conversation_id, *item_ids])
        )
        await SearchEntry.filter(conversation_id=conversation_id, item_id__in=item_ids).delete()

    async def find(
        self, owner_id: UUID, project_id: UUID | None, wanted: Sequence[Wanted], *, below: int, entries: int
    ) -> MatchPage:
        """Among so many of the newest entries with every term. They are grouped in the database, since one
        long conversation can have thousands. Terms hold no punctuation, so quoting them is enough."""
        wanted = [*wanted, Wanted(_owner_term(owner_id), is_prefix=False)]
        if self._is_postgres:
            matches = "terms @@ $1::text::tsquery"
            query = " & ".join(f"'{term}'{':*' * is_prefix}" for term, is_prefix in wanted)
        else:
            matches = "search_terms MATCH $1"
            query = " AND ".join([await self._fts5_expression(each) for each in wanted])
        in_project = "AND (SELECT project_id FROM conversation WHERE id = entry.conversation_id) = $4"
        rows = await self._database.query_by_values(
            f"""
            SELECT latest.id, latest.conversation_id, latest.item_id, oldest, entries
            FROM (
                SELECT max(id) AS newest, min(id) AS oldest, count(*) AS entries
                FROM (
                    SELECT entry.id, entry.conversation_id
                    FROM search_terms CROSS JOIN search_entry AS entry
                    WHERE entry.id = search_terms.rowid AND {matches} AND search_terms.rowid < $2
                        {in_project if project_id else ""}
                    ORDER BY search_terms.rowid DESC LIMIT $3
                ) AS matching
                GROUP BY conversation_id
            ) AS grouped CROSS JOIN search_entry AS latest
            WHERE latest.id = newest ORDER BY newest DESC
            """,
            *(query, below, entries),
            *([str(project_id)] if project_id else []),
        )
        found = [Match(row["id"], row["conversation_id"], row["item_id"]) for row in rows]
        is_last = sum(row["entries"] for row in rows) < entries
        return MatchPage(found, None if is_last else min(row["oldest"] for row in rows))

    async def _fts5_expression(self, wanted: Wanted) -> str:
        """FTS5 gathers all entries of a prefix before it gives one, but reads whole terms only as needed."""
        if not wanted.is_prefix:
            return f'"{wanted.term}"'
        rows = await self._database.query(_COMPLETIONS, wanted.term, f"{wanted.term}\U0010ffff")
        if not 0 < len(rows) <= FEW_COMPLETIONS:
            return f'"{wanted.term}"*'
        return "({})".format(" OR ".join(f'"{row["term"]}"' for row in rows))


def _owner_term(owner_id: UUID) -> str:
    """No text gives this term, since § is no letter."""
    return f"§{owner_id.hex}"


def _joined(owner_id: UUID, terms: list[str]) -> str:
    joined = " ".join([_owner_term(owner_id), *terms])
    encoded = joined.encode()
    return joined if len(encoded) <= TERM_BYTES else encoded[:TERM_BYTES].rpartition(b" ")[0].decode()
