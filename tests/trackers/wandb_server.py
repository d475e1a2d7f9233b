"""A stand-in for a W&B server, written from what the `wandb` and `weave` packages send and parse."""

import base64
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "k" * 40
PROJECT = "team/vision"
HISTORY = [{"_step": step, "loss": value} for step, value in enumerate([3, 2, 1])]


def run(number, state):
    return {
        "id": f"storage{number}",
        "projectId": "1",
        "name": f"id{number}",
        "displayName": f"run-{number}",
        "state": state,
        "config": json.dumps({"lr": {"value": number / 10}, "_wandb": {"value": {}}}),
        "summaryMetrics": json.dumps({"_step": 2, "loss": number, "val": {"acc": "NaN"}}),
        "systemMetrics": "{}",
        "createdAt": f"2026-01-0{number}T00:00:00",
        "heartbeatAt": f"2026-01-0{number}T01:00:00",
        "tags": ["odd"] * (number % 2),
        "historyKeys": {"lastStep": 2},
        "user": {"name": "Team", "username": "team"},
        **dict.fromkeys(["sweepName", "group", "jobType", "notes"]),
    }


def call(key, op, trace, parent=None, **fields):
    times = {"started_at": "2026-01-01T00:00:00Z", "ended_at": "2026-01-01T00:00:02Z"}
    names = {"id": key, "project_id": PROJECT, "trace_id": trace, "parent_id": parent}
    return {
        **names,
        **times,
        "op_name": f"weave:///{PROJECT}/op/{op}:digest",
        "attributes": {},
        "inputs": {},
    } | fields


RUNS = [run(3, "running"), run(2, "crashed"), run(1, "finished")]
CALLS = [
    call("a", "answer", "t1", exception='{"type": "KeyError", "message": "gone"}'),
    call("b", "ask", "t1", "a", attributes={"plan": "free"}),
    call("e", "Evaluation.evaluate", "t2", display_name="v1", output={"exact": {"true_fraction": 1.0}}),
    call(
        *("p", "Evaluation.predict_and_score", "t2", "e"),
        inputs={"example": {"q": "a", "expected": "A", "_ref": "weave:///…"}},
        output={"output": "A", "scores": {"exact": True}},
    ),
]


def graphql(query, variables):
    operation = re.search(r"query (\w+)", query)[1]
    if operation in ("Viewer", "GetViewer", "GetDefaultEntity"):
        return {"viewer": {"id": "1", "entity": "team", "username": "team", "teams": {"edges": []}}}
    if f"{variables.get('entity')}/{variables.get('project')}" != PROJECT:
        return {"project": None}
    if operation == "Runs":
        names = json.loads(variables["filters"]).get("name", {}).get("$in")
        runs = [each for each in RUNS if names is None or each["name"] in names]
        start = int(variables.get("cursor") or 0)
        edges = [{"node": each, "cursor": str(number)} for number, each in enumerate(runs, 1)][start:]
        page = {
            "edges": edges[: variables["perPage"]],
            "pageInfo": {"hasNextPage": len(edges) > variables["perPage"]},
        }
        return {"project": {"runCount": len(runs), "runs": page}}
    spec = json.loads(variables["spec"]) if "spec" in variables else variables
    rows = [row for row in HISTORY if spec.get("minStep", 0) <= row["_step"] <= spec.get("maxStep", 99)]
    fields = {
        "historyKeys": {"lastStep": 2},
        "parquetHistory": {"parquetUrls": [], "liveData": HISTORY},
        "sampledHistory": [rows],
        "history": [json.dumps(row) for row in rows],
    }
    return {
        "project": {
            "run": {name: value for name, value in fields.items() if re.search(rf"\b{name}\b", query)}
        }
    }


def calls(query):
    wanted, found = query.get("filter") or {}, CALLS
    for name, field in (("trace_ids", "trace_id"), ("parent_ids", "parent_id"), ("call_ids", "id")):
        found = [each for each in found if name not in wanted or each[field] in wanted[name]]
    found = [
        each for each in found if each["op_name"].startswith(wanted.get("op_names", [""])[0].rstrip("*"))
    ]
    found = [each for each in found if not (wanted.get("trace_roots_only") and each["parent_id"])]
    return found[query.get("offset", 0) :][: query["limit"]]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, kind = 200, "application/json"
        if not base64.b64decode(self.headers["Authorization"].split()[1]).decode().endswith(f":{KEY}"):
            status, text = 401, '{"errors": [{"message": "user is not logged in"}]}'
        elif self.path == "/graphql":
            text = json.dumps({"data": graphql(body["query"], body.get("variables") or {})})
        else:
            kind, text = "application/jsonl", "".join(f"{json.dumps(each)}\n" for each in calls(body))
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def start(stack):
    """Returns its address."""
    server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    stack.callback(server.shutdown)
    return f"http://127.0.0.1:{server.server_port}"
