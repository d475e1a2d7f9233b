import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.integrations.receiver import Receiver


@pytest.mark.once
@pytest.mark.parametrize("has_text", [False, True])
def test_a_turn_is_one_trace_across_a_restart_and_has_text_only_if_asked(
    serve, model, stack, monkeypatch, has_text
):
    collector = stack.enter_context(Receiver())
    monkeypatch.setenv("OTEL_EXPORTER_OTLP_ENDPOINT", f"http://{collector.address}")
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", str(has_text))
    server = serve()
    chat = server.client().start("A private question")
    call = model.next_call()
    call.use_tool("ask_user", {"question": "A private detail?"})
    call.finish(input_tokens=123)
    request = chat.until_status("AWAITING_INPUT").request["id"]
    server.restart()
    chat.connect(server.client())
    chat.client.do("answerQuestion", questionId=request, answer="Yes")
    model.next_call().reply("A private reply")
    chat.until_status("IDLE")
    server.stop()

    bodies = [collector.next().body for _ in range(collector.requests.qsize())]

    resources = [
        each for body in bodies for each in ExportTraceServiceRequest.FromString(body).resource_spans
    ]
    *steps, root = [span for resource in resources for span in resource.scope_spans[0].spans]
    assert [span.name for span in (root, *steps)] == [
        "invoke_agent",
        "chat scripted",
        "execute_tool ask_user",
        "chat scripted",
    ]
    assert {(span.trace_id, span.parent_span_id) for span in steps} == {(root.trace_id, root.span_id)}
    assert (
        root.start_time_unix_nano
        < steps[0].start_time_unix_nano
        < steps[-1].end_time_unix_nano
        <= root.end_time_unix_nano
    )
    assert {each.key: each.value.int_value for each in steps[0].attributes}[
        "gen_ai.usage.input_tokens"
    ] == 123
    assert [
        text in b"".join(bodies) for text in (b"private question", b"private detail", b"private reply")
    ] == [has_text] * 3
