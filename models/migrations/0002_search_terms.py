from typing import Any

from tortoise import migrations

STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE search_terms USING fts5(terms, tokenize='ascii', detail=none, columnsize=0)",
        "CREATE VIRTUAL TABLE search_terms_vocabulary USING fts5vocab(search_terms, instance)",
    ],
    "postgres": [
        "CREATE TABLE search_terms (rowid BIGINT PRIMARY KEY, terms TSVECTOR NOT NULL)",
        "CREATE INDEX search_terms_gin ON search_terms USING GIN (terms)",
    ],
}


async def create(apps: Any, schema_editor: Any) -> None:
    for statement in STATEMENTS[schema_editor.DIALECT]:
        await schema_editor.client.execute_script(statement)


class Migration(migrations.Migration):
    dependencies = [("antiphon", "0001_initial")]
    operations = [migrations.RunPython(create)]
