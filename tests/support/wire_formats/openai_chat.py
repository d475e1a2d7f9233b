from tests.support.wire_formats.wire import Wire, frame, new_id, text_of, user_texts_in


class OpenAIChat(Wire):
    base_path = "/v1"

    def __init__(self, body):
        super().__init__(body)
        self._id = new_id("chatcmpl")
        self._tool_count = 0
        self._role = {"role": "assistant"}

    def messages(self):
        return self.body["messages"]

    def tool_names(self):
        return [tool["function"]["name"] for tool in self.body.get("tools", ())]

    def texts(self, role=None):
        return [text_of(each.get("content")) for each in self.messages() if role in (None, each["role"])]

    def user_texts(self):
        return user_texts_in(self.messages())

    def tool_results(self):
        return self.texts("tool")

    def say(self, text):
        return self.delta({"content": text})

    def think(self, text):
        return self.delta({"reasoning_content": text})

    def use_tool(self, name, arguments, call_id):
        index = self._tool_count
        self._tool_count += 1
        call_id = new_id("call") if call_id is None else call_id
        opening = {"index": index, "id": call_id, "type": "function", "function": {"name": name}}
        rest = {"index": index, "function": {"arguments": arguments}}
        return self.delta({"tool_calls": [opening]}) + self.delta({"tool_calls": [rest]})

    def finish(self, reason, input_tokens, output_tokens):
        usage = {
            "prompt_tokens": input_tokens,
            "completion_tokens": output_tokens,
            "total_tokens": input_tokens + output_tokens,
        }
        return self.delta({}, reason) + self._chunk(choices=[], usage=usage) + "data: [DONE]\n\n"

    def error(self, status, message, code):
        kind = "server_error" if status >= 500 else "invalid_request_error"
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}

    def delta(self, delta, reason=None):
        role, self._role = self._role, {}
        return self._chunk(choices=[{"index": 0, "delta": role | delta, "finish_reason": reason}])

    def _chunk(self, **fields):
        head = {"id": self._id, "object": "chat.completion.chunk", "created": 1, "model": self.body["model"]}
        return frame(head | fields)
