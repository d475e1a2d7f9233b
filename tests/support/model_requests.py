import json


def assert_well_formed(call):
    calls = [tool["id"] for message in call.messages for tool in message.get("tool_calls") or ()]
    assert [message["tool_call_id"] for message in call.messages if message["role"] == "tool"] == calls
    for message in call.messages:
        assert message.get("content") or message.get("tool_calls"), message
        for tool in message.get("tool_calls") or ():
            assert isinstance(json.loads(tool["function"]["arguments"]), dict)
