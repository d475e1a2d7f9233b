"""A project as its member's training script and workspace see it."""

import io

from PIL import Image

HISTORY = """query ($id: ID!, $metric: String!, $from: Float, $to: Float, $max: Int! = 5000) { node(id: $id) {
    ... on Run { history(metric: $metric, firstStep: $from, lastStep: $to, maxPoints: $max) {
        steps values pointCount
    } }
} }"""


class Lab:
    def __init__(self, client, name="Spirals", id=None):
        self.client, self.name = client, name
        self.id = id or client.do("createProject", name=name)["project"]["id"]

    @classmethod
    def only_of(cls, client):
        [project] = client.query("{ projects { nodes { id name } } }")["projects"]["nodes"]
        return cls(client, **project)

    def run(self, name, config=None, **metrics):
        """Each metric's values start at step 0."""
        run_id = self.client.do("startRun", projectId=self.id, name=name, config=config)["run"]["id"]
        for metric, values in metrics.items():
            self.log(run_id, metric, dict(enumerate(values)))
        return run_id

    def log(self, run_id, metric, by_step):
        points = [{"metric": metric, "step": step, "value": value} for step, value in by_step.items()]
        return self.client.do(
            "logMetrics", "run { summary { metric step value } }", runId=run_id, points=points
        )["run"]

    def trace(self, key="t1"):
        spans = [
            {"key": "a", "name": "answer", "inputs": {"question": "Why?"}, "outputs": "Because."},
            {"key": "b", "parentKey": "a", "name": "look up", "error": "No such page", "inputs": "x" * 5000},
        ]
        return self.client.do("logTrace", projectId=self.id, key=key, spans=spans)["trace"]["id"]

    def evaluation(self, name, **predictions):
        """Each example expects its own key, in capitals."""
        examples = [
            {
                "key": key,
                "inputs": key,
                "expected": key.upper(),
                "prediction": said,
                "scores": {"exact": said == key.upper()},
            }
            for key, said in predictions.items()
        ]
        return self.client.do("logEvaluation", projectId=self.id, name=name, examples=examples)["evaluation"][
            "id"
        ]

    def list(self, what, selection="name", first=100):
        query = f"query ($id: ID!) {{ {what}(projectId: $id, first: {first}) {{ nodes {{ {selection} }} }} }}"
        return self.client.query(query, id=self.id)[what]["nodes"]

    def find(self, what, filter, order=None, page=2):
        """The names, read page by page. The count must agree with them."""
        kind = what[:-1].title()
        query = f"""query ($id: ID!, $filter: {kind}Filter, $order: {kind}Order, $after: String) {{
            {what}(projectId: $id, filter: $filter, orderBy: $order, first: {page}, after: $after) {{
                totalCount nodes {{ name }} pageInfo {{ hasNextPage endCursor }}
            }}
        }}"""
        names, after = [], None
        while True:
            found = self.client.query(query, id=self.id, filter=filter, order=order, after=after)[what]
            names, after = names + [each["name"] for each in found["nodes"]], found["pageInfo"]["endCursor"]
            if not found["pageInfo"]["hasNextPage"]:
                assert found["totalCount"] == len(names)
                return names

    def search(self, text):
        query = "query ($id: ID!, $text: String!) { searchRuns(projectId: $id, query: $text) { id name } }"
        return self.client.query(query, id=self.id, text=text)["searchRuns"]

    def history(self, run_id, metric="loss", **variables):
        return self.client.query(HISTORY, id=run_id, metric=metric, **variables)["node"]["history"]

    def points(self, run_name, metric="loss"):
        history = self.history(self.search(run_name)[0]["id"], metric)
        return dict(zip(history["steps"], history["values"], strict=True))


def png(colour="red", size=(40, 20)):
    buffer = io.BytesIO()
    Image.new("RGB", size, colour).save(buffer, "PNG")
    return buffer.getvalue()


def upload(client, content=None, name="plot.png"):
    return (
        client.http.post("/images", content=content or png(), params={"name": name}).raise_for_status().json()
    )


def upload_file(client, name, content):
    return client.http.post("/files", content=content, params={"name": name}).raise_for_status().json()


def node(client, node_id, selection):
    return client.query(f"query ($id: ID!) {{ node(id: $id) {{ {selection} }} }}", id=node_id)["node"]


class Agent:
    """The model's side of a turn that calls one tool after another."""

    def __init__(self, model):
        self._model = model
        self.call = model.next_call()

    def use(self, tool, /, **arguments):
        self.call.use_tool(tool, arguments)
        self.call.finish()
        self.call = self._model.next_call()
        return self.call.tool_results[-1]
