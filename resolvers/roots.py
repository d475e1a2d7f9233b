"""The schema, gathered from the modules of `resolvers` and `schema`."""

import importlib
import pkgutil
from datetime import datetime
from functools import cache
from types import ModuleType

import strawberry
from graphql import GraphQLInputObjectType, GraphQLObjectType, GraphQLSchema, Undefined, print_schema
from graphql.type import GraphQLArgument, GraphQLInputField
from strawberry.schema.config import StrawberryConfig
from strawberry.tools import merge_types

from antiphon import resolvers, schema

ROOTS = {
    "Query": "What can be read.",
    "Mutation": "What can be done. A refusal comes back in the payload's `userErrors`, and changes nothing.",
    "Subscription": "Streams of changes, which resume from a sequence.",
}
DATE_TIME = strawberry.scalar(
    name="DateTime",
    description="An instant in ISO 8601, with its UTC offset.",
    serialize=datetime.isoformat,
    parse_value=datetime.fromisoformat,
)


@cache
def build_schema() -> strawberry.Schema:
    """Each module of `resolvers` adds fields by having a class named after a root."""
    verbs = _modules(resolvers)
    query, mutation, subscription = (
        merge_types(
            root, tuple(getattr(module, root) for module in verbs if hasattr(module, root)), description=text
        )
        for root, text in ROOTS.items()
    )
    config = StrawberryConfig(scalar_map={datetime: DATE_TIME}, sort_schema=False)
    built = strawberry.Schema(query, mutation, subscription, types=_implementations(), config=config)
    _drop_null_defaults(built._schema)
    return built


def print_sdl() -> str:
    return print_schema(build_schema()._schema) + "\n"


def _modules(package: ModuleType) -> list[ModuleType]:
    found = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    return [importlib.import_module(module.name) for module in found]


def _implementations() -> list[type]:
    """The types that may be reached only through an interface."""
    classes = [
        value for module in _modules(schema) for value in vars(module).values() if isinstance(value, type)
    ]
    definitions = {cls: vars(cls).get("__strawberry_definition__") for cls in classes}
    return [cls for cls, definition in definitions.items() if getattr(definition, "interfaces", None)]


def _drop_null_defaults(built: GraphQLSchema) -> None:
    """Python's `= None` marks an input as optional; in the schema, `= null` would be noise."""
    for named in built.type_map.values():
        inputs: list[GraphQLArgument | GraphQLInputField] = []
        if isinstance(named, GraphQLInputObjectType):
            inputs = list(named.fields.values())
        elif isinstance(named, GraphQLObjectType):
            inputs = [argument for field in named.fields.values() for argument in field.args.values()]
        for each in inputs:
            if each.default_value is None or (each.default and each.default.value is None):
                each.default_value, each.default = Undefined, None
