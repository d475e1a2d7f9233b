from dataclasses import dataclass


@dataclass(frozen=True)
class Outcome:
    text: str
    """For a command, what follows its streamed output. For a fetch, the page's text or the error."""
    is_failure: bool
