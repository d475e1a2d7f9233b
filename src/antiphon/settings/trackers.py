from fnmatch import fnmatchcase
from typing import Literal, Self

from pydantic import HttpUrl, PositiveFloat, SecretStr, model_validator

from antiphon.settings.section import Section


class TrackerSettings(Section):
    kind: Literal["mlflow"] = "mlflow"
    """What answers at `url`."""
    url: HttpUrl
    """The tracking server's address. Users never see it."""
    username: str | None = None
    """With `password`, for HTTP basic authentication."""
    password: SecretStr | None = None
    """Goes with `username`."""
    token: SecretStr | None = None
    """A bearer token, in place of `username` and `password`."""
    headers: dict[str, SecretStr] = {}
    """Further headers for every request, such as a proxy's key."""
    users: list[str] = []
    """The names of the users who may attach it to a project. `*` stands for any text."""
    experiments: list[str] = ["*"]
    """The names of the experiments that they may attach. `*` stands for any text."""
    timeout_seconds: PositiveFloat = 15
    """How long one request may take."""

    @model_validator(mode="after")
    def _has_one_way_to_sign_in(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("set both username and password, or neither")
        if self.token and self.username:
            raise ValueError("set either token, or username and password")
        return self

    def admits(self, user_name: str) -> bool:
        return any(fnmatchcase(user_name, pattern) for pattern in self.users)

    def offers(self, experiment: str) -> bool:
        return any(fnmatchcase(experiment, pattern) for pattern in self.experiments)
