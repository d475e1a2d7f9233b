from enum import Enum, auto

from antiphon.schema.describe import attribute, describe_enum, object_type


class ExportFormat(Enum):
    MARKDOWN = auto()
    JSON = auto()


describe_enum(
    ExportFormat, "The forms of an export.", MARKDOWN="For people to read.", JSON="For programs to read."
)


@object_type
class ConversationExport:
    """A whole transcript as one file."""

    filename: str = attribute("A name to save it under, made from the title and safe on any system.")
    media_type: str = attribute("The type of `content`.")
    content: str = attribute("The file's text.")
