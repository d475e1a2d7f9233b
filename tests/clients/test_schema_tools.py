"""The tools that teams point at schema.graphql, and the check that keeps it compatible."""

import json
import os
import subprocess
import sys

import pytest
from graphql import parse, print_ast

from tests.clients.node import MODULES
from tests.support.documents import ROOT

EXAMPLES = sorted((ROOT / "examples/operations").glob("*.graphql"))
SCALARS = {"DateTime": "string", "JSON": "unknown"}
RELAY_PAGING = """
fragment PagedHistory on Query @refetchable(queryName: "MoreHistoryQuery")
@argumentDefinitions(count: { type: "Int", defaultValue: 20 }, cursor: { type: "String" }) {
    conversations(first: $count, after: $cursor) @connection(key: "Paged_conversations") {
        edges { node { title } }
    }
}
fragment PagedItems on Conversation @refetchable(queryName: "MoreItemsQuery")
@argumentDefinitions(count: { type: "Int", defaultValue: 20 }, cursor: { type: "String" }) {
    items(last: $count, before: $cursor) @connection(key: "Paged_items") { edges { node { position } } }
}"""
RELEASED = "type Query { title: String  items(first: Int = 50): Int }"


def definitions(*more):
    return parse("\n".join([*(path.read_text(encoding="utf-8") for path in EXAMPLES), *more])).definitions


def test_graphql_code_generator_types_every_example(node):
    types = node.run("codegen.mjs", json.dumps(SCALARS))
    assert [
        each.name.value for each in definitions() if f"export type {each.name.value} =" not in types
    ] == []
    assert "'TextAppended'" in types


def test_the_relay_compiler_accepts_the_examples_and_pages_connections(node, tmp_path):
    sources = tmp_path / "src"
    sources.mkdir()
    for definition in definitions(RELAY_PAGING):
        # Relay wants a definition's name to start with that of its file.
        name = definition.name.value
        module = "Paged" if name.startswith("Paged") else name
        with (sources / f"{module}.js").open("a", encoding="utf-8") as source:
            source.write(f"graphql`{print_ast(definition)}`;\n")
    (tmp_path / "schema.graphql").write_bytes((ROOT / "schema.graphql").read_bytes())
    config = {
        "src": "src",
        "schema": "schema.graphql",
        "language": "typescript",
        "customScalarTypes": SCALARS,
    }
    (tmp_path / "relay.config.json").write_text(json.dumps(config))
    command = [node.path, MODULES / "relay-compiler/cli.js", "--noWatchman"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    compiled = {path.name.partition(".")[0] for path in (sources / "__generated__").iterdir()}
    assert compiled >= {"MoreHistoryQuery", "MoreItemsQuery", *(each.name.value for each in definitions())}


class Repository:
    def __init__(self, path):
        self.path = path
        self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        identity = ["-c", "user.name=test", "-c", "user.email=test@pkg.test"]
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.path)}
        subprocess.run(
            ["git", *identity, *arguments], cwd=self.path, env=environment, check=True, capture_output=True
        )

    def commit(self, schema, tag=None):
        (self.path / "schema.graphql").write_text(schema)
        self.git("add", ".")
        self.git("commit", "--allow-empty", "--message=Change")
        if tag:
            self.git("tag", tag)

    def check(self, *arguments):
        command = [sys.executable, ROOT / "scripts/check-schema", *arguments]
        done = subprocess.run(command, cwd=self.path, capture_output=True, text=True, timeout=60)
        return done.returncode, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [("title: String", "", "title"), ("50", "20", "first"), ("= 50", "= 50, after: ID!", "after")],
)
def test_a_change_that_breaks_the_latest_release_fails(tmp_path, old, new, named):
    repository = Repository(tmp_path)
    repository.commit("type Query { older: Int }", "v0.9.0")
    repository.commit(RELEASED, "v0.10.0")
    repository.commit(RELEASED.replace(old, new))
    repository.commit(RELEASED.replace(old, new))
    status, output = repository.check()
    assert (status, named in output, "since v0.10.0: 1" in output) == (1, True, True)


def test_additions_and_deprecations_pass(tmp_path):
    repository = Repository(tmp_path)
    repository.commit(RELEASED, "v1.0.0")
    repository.commit(RELEASED.replace("title: String", "title: String! @deprecated  name: String"))
    assert repository.check() == (0, "Breaking changes since v1.0.0: 0\n")


def test_before_any_release_breaks_are_listed_and_fail_only_on_request(tmp_path):
    repository = Repository(tmp_path)
    repository.commit(RELEASED)
    assert repository.check()[0] == 0
    repository.git("switch", "--create", "change")
    for _ in range(2):
        repository.commit(RELEASED.replace("title", "name"))
    status, output = repository.check()
    assert (status, "title was removed" in output) == (0, True)
    assert repository.check("main")[0] == repository.check("no-such-revision")[0] == 1
