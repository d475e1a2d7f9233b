"""The two requests with which wandb logs, as the real client writes them."""

import json


def start_run(client, project, key, **variables):
    """Returns the address of its file stream."""
    body = {"query": "mutation UpsertBucket", "variables": {"project": project, "name": key, **variables}}
    answer = client.http.post("/wandb/graphql", json=body).raise_for_status().json()
    return stream_url(answer["data"]["upsertBucket"]["bucket"]["project"]["entity"]["name"], project, key)


def stream_url(entity, project, key):
    return f"/wandb/files/{entity}/{project}/{key}/file_stream"


def history(*rows, offset=0):
    lines = [json.dumps({"_step": step, **row}) for step, row in enumerate(rows, offset)]
    files = {"wandb-history.jsonl": {"offset": offset, "content": lines}}
    return {"files": files | {"wandb-summary.json": {"offset": 0, "content": lines[-1:]}}}
