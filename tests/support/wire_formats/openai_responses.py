from itertools import count

from tests.support.wire_formats.openai_chat import OpenAIChat
from tests.support.wire_formats.wire import SIGNATURE, Wire, event, new_id, text_of, user_texts_in

_CUT_SHORT = {"length": "max_output_tokens", "content_filter": "content_filter"}


class OpenAIResponses(Wire):
    base_path = "/v1"
    error = OpenAIChat.error

    def __init__(self, body):
        super().__init__(body)
        self._response = {"id": new_id("resp"), "object": "response", "created_at": 1, "model": body["model"]}
        self._numbers = count()
        self._output = []
        self._open = None

    def messages(self):
        return self.body["input"]

    def tool_names(self):
        return [tool["name"] for tool in self.body.get("tools", ())]

    def texts(self):
        said = [text_of(item.get("content")) for item in self.messages()]
        return [self.body.get("instructions", ""), *said, *self.tool_results()]

    def user_texts(self):
        return user_texts_in(self.messages())

    def tool_results(self):
        return [item["output"] for item in self.messages() if item.get("type") == "function_call_output"]

    def say(self, text):
        opening = self._enter("message", "msg", role="assistant", status="in_progress", content=[])
        return opening + self._about_item("output_text.delta", content_index=0, delta=text, logprobs=[])

    def think(self, text):
        """Each call is a summary of its own."""
        opening = self._enter("reasoning", "rs", summary=[])
        place = {"summary_index": len(self._open["summary"])}
        self._open["summary"].append({"type": "summary_text", "text": text})
        empty = {"type": "summary_text", "text": ""}
        added = self._about_item("reasoning_summary_part.added", part=empty, **place)
        return opening + added + self._about_item("reasoning_summary_text.delta", delta=text, **place)

    def use_tool(self, name, arguments, call_id):
        call_id = new_id("call") if call_id is None else call_id
        opening = self._enter("function_call", "fc", call_id=call_id, name=name, arguments="")
        self._open["arguments"] = arguments
        return opening + self._about_item("function_call_arguments.delta", delta=arguments) + self._leave()

    def finish(self, reason, input_tokens, output_tokens):
        before = self._begin() + self._leave()
        status = "incomplete" if reason in _CUT_SHORT else "completed"
        usage = {
            "input_tokens": input_tokens,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": input_tokens + output_tokens,
        }
        details = {"reason": _CUT_SHORT[reason]} if reason in _CUT_SHORT else None
        ending = {"status": status, "incomplete_details": details, "output": self._output, "usage": usage}
        return before + self._event(status, response=self._response | ending)

    def error_event(self, error):
        reported = {"code": "server_error", "message": error["error"]["message"]}
        return self._event(
            "failed", response=self._response | {"status": "failed", "output": [], "error": reported}
        )

    def _begin(self):
        response = self._response | {"status": "in_progress", "output": []}
        return "" if self._output else self._event("created", response=response)

    def _enter(self, kind, prefix, **fields):
        if self._open and self._open["type"] == kind:
            return ""
        before = self._begin() + self._leave()
        self._open = {"type": kind, "id": new_id(prefix), **fields}
        self._output.append(self._open)
        return before + self._event("output_item.added", output_index=len(self._output) - 1, item=self._open)

    def _leave(self):
        item, self._open = self._open, None
        if not item:
            return ""
        item |= {"encrypted_content": SIGNATURE} if item["type"] == "reasoning" else {"status": "completed"}
        return self._event("output_item.done", output_index=len(self._output) - 1, item=item)

    def _about_item(self, kind, **fields):
        return self._event(kind, item_id=self._open["id"], output_index=len(self._output) - 1, **fields)

    def _event(self, kind, **fields):
        return event(f"response.{kind}", sequence_number=next(self._numbers), **fields)
