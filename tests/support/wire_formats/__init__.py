"""Each class reads one provider's request and writes its event stream."""

from tests.support.wire_formats.anthropic_messages import AnthropicMessages
from tests.support.wire_formats.gemini import Gemini
from tests.support.wire_formats.openai_chat import OpenAIChat
from tests.support.wire_formats.openai_responses import OpenAIResponses

__all__ = ["AnthropicMessages", "Gemini", "OpenAIChat", "OpenAIResponses"]
