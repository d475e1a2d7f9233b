import json

from tests.support.wire_formats.wire import SIGNATURE, Wire, frame, text_of

_REASONS = {"stop": "STOP", "tool_calls": "STOP", "length": "MAX_TOKENS", "content_filter": "SAFETY"}
_ERRORS = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}


class Gemini(Wire):
    _has_thought = False

    def messages(self):
        return self.body["contents"]

    def tool_names(self):
        return [each["name"] for tool in self.body.get("tools", ()) for each in tool["functionDeclarations"]]

    def texts(self):
        contents = [self.body.get("systemInstruction", {}), *self.messages()]
        return [*(text_of(content.get("parts")) for content in contents), *self.tool_results()]

    def user_texts(self):
        return [part["text"] for part in self._user_parts() if "text" in part]

    def tool_results(self):
        results = [part["functionResponse"] for part in self._user_parts() if "functionResponse" in part]
        return [text for result in results for text in result["response"].values()]

    def say(self, text):
        return self._signed({"text": text})

    def think(self, text):
        self._has_thought = True
        return self._chunk({"text": text, "thought": True})

    def use_tool(self, name, arguments, call_id):
        return self._signed({"functionCall": {"name": name, "args": json.loads(arguments), "id": call_id}})

    def finish(self, reason, input_tokens, output_tokens):
        usage = {"promptTokenCount": input_tokens, "candidatesTokenCount": output_tokens}
        return self._chunk({"text": ""}, {"finishReason": _REASONS[reason]}, usageMetadata=usage)

    def error(self, status, message, code):
        return {"error": {"code": status, "message": message, "status": _ERRORS.get(status, "INTERNAL")}}

    def _user_parts(self):
        return [part for each in self.messages() if each["role"] == "user" for part in each["parts"]]

    def _signed(self, part):
        """The signature of reasoning comes on the part after it."""
        signature, self._has_thought = {"thoughtSignature": SIGNATURE} if self._has_thought else {}, False
        return self._chunk(part | signature)

    def _chunk(self, part, ending=None, **fields):
        candidate = {"content": {"role": "model", "parts": [part]}, **(ending or {})}
        return frame({"candidates": [candidate], "responseId": "1", **fields}).replace("\n", "\r\n")
