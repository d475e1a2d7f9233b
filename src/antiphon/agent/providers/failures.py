"""What a failed request means, and what to do about it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import httpx2
from pydantic_ai import exceptions as library

from antiphon.agent.model import ModelError, PromptTooLong
from antiphon.agent.providers.endpoint import Endpoint

NO_FINISH = "The model's reply ended before it was finished. Try again."

# The library knows the big providers' codes. Self-hosted servers have only their wording.
_TOO_LONG = re.compile(
    r"maximum context length|maximum model length|context length is only|exceed_context_size"
    r"|exceed\w* (the |its )?(model's |available |max |maximum )*context"
    r"|context (size|length) (has been )?exceeded"
    r"|(prompt|input) (is )?too long|longer than the (model's )?context|request_too_large",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content[_ ](filter|policy|management policy)", re.IGNORECASE)
_ABOUT_IMAGES = re.compile(r"image|vision|multi-?modal", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Failure:
    error: ModelError
    may_pass: bool = False
    """The same request may succeed later."""
    retry_after: float = 0
    may_be_pictures: bool = False


def diagnose(error: Exception, endpoint: Endpoint, base_url: str) -> Failure:
    if isinstance(error, ModelError):
        return Failure(error)
    place = httpx2.URL(base_url).copy_with(userinfo=b"", query=None)
    status = getattr(error, "status_code", 0)
    body = getattr(error, "body", None)
    said = " ".join(endpoint.redact(_message_in(body) or str(error)).split())[:400]
    about_images = bool(_ABOUT_IMAGES.search(said))

    def explain(advice: str) -> ModelError:
        return ModelError(f"{advice} It said: {said}")

    if isinstance(error, library.ModelQuotaExceededError) or status == 402:
        return Failure(
            explain("The account at the model's provider is out of quota. Check its plan and billing.")
        )
    retry_after = getattr(error, "retry_after", None) or 0
    if isinstance(error, library.ModelRateLimitError) or status == 429:
        advice = "The model's provider is limiting the rate of requests. Try again in a while."
        return Failure(explain(advice), may_pass=True, retry_after=retry_after)
    if isinstance(error, library.ModelContextWindowExceededError) or _TOO_LONG.search(f"{error} {body}"):
        advice = "The conversation is too long for the model. Start a new one, or lower `context_window`."
        return Failure(PromptTooLong(str(explain(advice))))
    if isinstance(error, library.ContentFilterError) or _FILTERED.search(str(body)):
        return Failure(explain("The provider's content filter stopped the reply. Reword the message."))
    if isinstance(error, library.ModelAuthenticationError) or status in (401, 403):
        # Not what it said: providers quote parts of the key, and this text is shown to users.
        return Failure(
            ModelError(f"The model's provider refused the API key. Check {endpoint.key_variable}.")
        )
    if isinstance(error, library.ModelNotFoundError) or status in (404, 405):
        advice = f"The model {endpoint.model_name!r} was not found at {place}. Check --model"
        advice += ", and --model-url, which usually ends in /v1." if endpoint.url else "."
        return Failure(explain(advice), may_be_pictures=about_images)
    if (
        isinstance(error, library.ModelServerError | library.ModelUnavailableError)
        or status >= 500
        or status == 408
    ):
        failed = explain("The model's server failed. Try again in a while.")
        return Failure(failed, may_pass=True, retry_after=retry_after, may_be_pictures=about_images)
    if cause := _transport_error(error):
        return _connection_failure(cause, str(place))
    if isinstance(error, library.ModelEmptyResponseError):
        return Failure(
            ModelError(f"{NO_FINISH} If it never says anything, check that {place} is a model's API.")
        )
    if isinstance(error, library.ModelConnectionError):
        return Failure(ModelError(NO_FINISH))
    if status or isinstance(error, library.ModelRequestRejectedError):
        return Failure(explain("The model refused the request. Check its settings."), may_be_pictures=True)
    return Failure(explain(f"The request to the model at {place} failed. Check its settings, or try again."))


def _connection_failure(cause: httpx2.TransportError, place: str) -> Failure:
    if isinstance(cause, httpx2.ReadTimeout):
        return Failure(
            ModelError("The model stayed silent for too long. Try again, or raise `timeout_seconds`.")
        )
    if isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        reason = str(cause) or "no answer"
        advice = (
            f"Could not reach the model at {place} ({reason}). Check the address, and that it is running."
        )
        return Failure(ModelError(advice), may_pass=True)
    return Failure(ModelError("The connection to the model broke off. Try again."), may_pass=True)


def _transport_error(error: BaseException | None) -> httpx2.TransportError | None:
    while error and not isinstance(error, httpx2.TransportError):
        error = error.__cause__
    return error if isinstance(error, httpx2.TransportError) else None


def _message_in(body: object) -> str:
    if isinstance(body, Mapping):
        return _message_in(body.get("error") or body.get("message") or body.get("detail"))
    return str(body or "")
