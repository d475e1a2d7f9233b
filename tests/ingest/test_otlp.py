import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

SPANS = "spans { name kind parentKey inputs outputs error model inputTokens outputTokens attributes }"


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip])
def test_the_real_exporters_spans_come_children_first_and_make_one_trace(lab, compression, stack):
    headers = {"Authorization": f"Bearer {lab.client.token}", "antiphon-project": "Spirals"}
    provider = TracerProvider(resource=Resource({"service.name": "desk"}))
    exporter = OTLPSpanExporter(f"{lab.client.url}/v1/traces", headers=headers, compression=compression)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    stack.callback(provider.shutdown)
    span = provider.get_tracer("test").start_as_current_span
    asked = [{"role": "user", "parts": [{"type": "text", "content": "Why?"}]}]
    gen_ai = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "small",
        "gen_ai.input.messages": json.dumps(asked),
        "gen_ai.usage.input_tokens": 3,
        "gen_ai.usage.output_tokens": 5,
    }
    open_inference = {
        "openinference.span.kind": "LLM",
        "llm.model_name": "large",
        "input.value": "Why?",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": "Because.",
        "llm.token_count.prompt": 7,
    }

    def answer():
        with span("answer"):
            for name, attributes in (("first", gen_ai), ("second", open_inference)):
                with span(name, attributes=attributes):
                    pass
            assert lab.list("traces", "name hasFailed") == [{"name": "first", "hasFailed": False}]
            raise KeyError("gone")

    with pytest.raises(KeyError):
        answer()

    [trace] = lab.list("traces", f"name hasFailed {SPANS}")
    first, second, root = trace["spans"]
    assert (trace["name"], trace["hasFailed"], root["error"]) == ("answer", True, "KeyError: 'gone'")
    read = ("kind", "model", "inputs", "outputs", "inputTokens", "outputTokens")
    assert [first[name] for name in read] == ["LLM", "small", asked, None, 3, 5]
    assert [second[name] for name in read] == [
        "LLM",
        "large",
        "Why?",
        [{"role": "assistant", "content": "Because."}],
        7,
        None,
    ]
    assert root["attributes"] == {"service.name": "desk"}


def request(**changed):
    span = {
        "traceId": "5B8EFFF798038103D269B633813FC60C",
        "spanId": "EEE19B7EC3C1B174",
        "parentSpanId": "",
        "name": "a\u0000b",
        "kind": 2,
        "startTimeUnixNano": "1544712660000000000",
        "endTimeUnixNano": 1544712661500000000,
        "attributes": [{"key": "n", "value": {"intValue": "7"}}],
        "status": {"code": 2},
        "ofALaterVersion": True,
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span | changed]}]}]}


def test_json_has_its_ids_in_hex_and_can_be_sent_twice(lab):
    for _ in range(2):
        answer = lab.client.http.post("/v1/traces", json=request(), headers={"antiphon-project": lab.id})
        assert (answer.status_code, answer.json()) == (200, {})
    assert lab.list("traces", "key name durationMs spans { key error attributes }") == [
        {
            "key": "5b8efff798038103d269b633813fc60c",
            "name": "a b",
            "durationMs": 1500,
            "spans": [{"key": "eee19b7ec3c1b174", "error": "failed", "attributes": {"n": 7}}],
        }
    ]


def test_large_batches_of_one_trace_that_come_at_once_all_count_in_its_duration(lab):
    def send(batch):
        start = 1544712660 + 10 * batch
        times = {"startTimeUnixNano": start * 10**9, "endTimeUnixNano": (start + 1) * 10**9}
        parts = [request(spanId=f"{batch + 1:08x}{number:08x}", **times) for number in range(600)]
        body = {"resourceSpans": [part["resourceSpans"][0] for part in parts]}
        lab.client.http.post("/v1/traces", json=body, headers={"antiphon-project": lab.id}).raise_for_status()

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(send, range(3)))

    [trace] = lab.list("traces", "durationMs spans { key }")
    assert (trace["durationMs"], len(trace["spans"])) == (21_000, 1_800)


@pytest.mark.once
def test_a_refusal_has_a_status_that_is_not_retried_and_names_its_cause(lab, bob):
    def send(client=lab.client, project="Spirals", headers=None, **body):
        headers = {"antiphon-project": project, **(headers or {})}
        return client.http.post("/v1/traces", headers=headers, **body or {"json": request()})

    protobuf = {"Content-Type": "application/x-protobuf"}
    for answer, status, cause in [
        (send(project="Spiral"), 404, "no project"),
        (send(bob, lab.id), 404, "no project"),
        (send(project=""), 400, "antiphon-project"),
        (send(headers={"Authorization": "Bearer wrong"}), 401, "does not accept"),
        (send(json=request(spanId="12")), 400, "span's has 8"),
        (send(json=[]), 400, "JSON object"),
        (send(headers=protobuf, content=b"\xff\xff"), 400, "not an OTLP request"),
        (send(headers=protobuf | {"Content-Encoding": "gzip"}, content=b"plain"), 400, "cannot be read"),
        (send(content=b"text"), 415, "x-protobuf"),
    ]:
        assert (answer.status_code, cause in answer.text) == (status, True), answer.text
    assert lab.list("traces") == []
