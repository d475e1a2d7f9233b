"""Each class reads one provider's request and writes its event stream."""

from tests.support.wire_formats.openai_chat import OpenAIChat

__all__ = ["OpenAIChat"]
