from graphql import is_introspection_type, is_specified_scalar_type

from tests.production.forked import antiphon
from tests.support import documents


def test_the_committed_schema_is_the_one_that_the_code_exports():
    committed = (documents.ROOT / "schema.graphql").read_text(encoding="utf-8")

    assert antiphon("schema").stdout == committed, "Run: antiphon schema > schema.graphql"


def test_every_type_field_argument_and_enum_value_is_described():
    parts = {}
    for name, named in documents.schema().type_map.items():
        if not (is_introspection_type(named) or is_specified_scalar_type(named)):
            parts[name] = named
            for key, member in (getattr(named, "fields", None) or getattr(named, "values", {})).items():
                parts[f"{name}.{key}"] = member
                parts |= {
                    f"{name}.{key}({each})": value for each, value in getattr(member, "args", {}).items()
                }

    assert len(parts) > 500
    assert [name for name, part in parts.items() if not (part.description or "").endswith((".", "?"))] == []
