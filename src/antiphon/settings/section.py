from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of `antiphon.toml`. A misspelt key is an error, and a field's docstring describes it."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)
