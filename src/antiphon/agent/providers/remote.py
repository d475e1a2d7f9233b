"""A model behind an HTTP API: its requests and their retries."""

import asyncio
import random
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any, cast

from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import InstructionPart
from pydantic_ai.models import ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings as LibrarySettings
from pydantic_ai.tools import ToolDefinition

from antiphon.agent.model import Step
from antiphon.agent.prompt import Prompt, UserEntry
from antiphon.agent.providers.client import ModelClient
from antiphon.agent.providers.endpoint import COMPATIBLE, Endpoint, find_endpoint
from antiphon.agent.providers.failures import diagnose
from antiphon.agent.providers.history import to_messages
from antiphon.agent.providers.merging import Merger
from antiphon.agent.providers.rehearsal import rehearse
from antiphon.agent.providers.sdks import build_model
from antiphon.agent.providers.steps import StepReader
from antiphon.settings.model import ModelSettings

SAFE_CONTEXT_WINDOW = 32_000
LONGEST_WAIT_SECONDS = 60


class RemoteModel:
    def __init__(self, http: ModelClient, endpoint: Endpoint, settings: ModelSettings) -> None:
        self._http = http
        self._model = model = build_model(endpoint, http)
        self._endpoint = endpoint
        self._settings = settings
        self._id = f"{model.system}:{model.model_name}"
        self._sees_images = settings.sees_images
        self.context_window = settings.context_window or model.context_window or SAFE_CONTEXT_WINDOW

    def can_call(self, tool_name: str) -> bool:
        return True

    async def stream(
        self, prompt: Prompt, options: Mapping[str, Any] | None = None
    ) -> AsyncGenerator[Step, None]:
        has_pictures = any(isinstance(entry, UserEntry) and entry.pictures for entry in prompt.entries)
        with_pictures = has_pictures and self._sees_images is not False
        retries = 0
        while True:
            has_yielded = False
            try:
                async with (
                    self._http.closing_responses(),
                    self._request(prompt, with_pictures, options) as response,
                ):
                    if has_pictures and self._sees_images is None:
                        # Learnt once: a model that has seen pictures is not taken for blind over a bad one.
                        self._sees_images = with_pictures
                    reader = StepReader(response, self._id)
                    async for event in response:
                        for step in reader.read(event):
                            has_yielded = True
                            yield step
                for step in reader.finish():
                    has_yielded = True
                    yield step
                return
            except Exception as error:
                failure = diagnose(error, self._endpoint, self._model.base_url or "")
            # Raised out here, with no cause attached: the libraries' errors can quote a key.
            if has_yielded:
                raise failure.error
            if with_pictures and failure.may_be_pictures and self._settings.sees_images is None:
                with_pictures = False
            elif failure.may_pass and retries < self._settings.retries:
                backoff = self._settings.retry_seconds * 2**retries * random.uniform(1, 1.25)
                await asyncio.sleep(min(max(backoff, failure.retry_after), LONGEST_WAIT_SECONDS))
                retries += 1
            else:
                raise failure.error

    def _request(
        self, prompt: Prompt, with_pictures: bool, options: Mapping[str, Any] | None
    ) -> AbstractAsyncContextManager[StreamedResponse]:
        return model_request_stream(
            self._model,
            to_messages(prompt.entries, model_id=self._id, with_pictures=with_pictures),
            model_settings=self._options(prompt, options or {}),
            model_request_parameters=_parameters(prompt),
            instrument=False,
        )

    def _options(self, prompt: Prompt, overrides: Mapping[str, Any]) -> LibrarySettings:
        options = {**self._settings.options, **overrides}
        if prompt.max_tokens:
            options["max_tokens"] = prompt.max_tokens
            if not prompt.tools:
                # A budget for reasoning would not fit in a title's few tokens.
                options.pop("thinking", None)
                options.pop("anthropic_thinking", None)
        return cast(LibrarySettings, options)


def _parameters(prompt: Prompt) -> ModelRequestParameters:
    return ModelRequestParameters(
        instruction_parts=[InstructionPart(prompt.instructions)] if prompt.instructions.strip() else [],
        function_tools=[
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=dict(tool.parameters),
                strict=False,
            )
            for tool in prompt.tools
        ],
    )


@asynccontextmanager
async def open_remote_model(
    settings: ModelSettings, *, tick_seconds: float, use_proxies: bool = True
) -> AsyncIterator[RemoteModel]:
    endpoint = find_endpoint(settings)
    async with ModelClient(timeout_seconds=settings.timeout_seconds, use_proxies=use_proxies) as http:
        if endpoint.provider == COMPATIBLE:
            http.headers["Accept-Encoding"] = "identity"
            http.event_hooks["response"].append(Merger(tick_seconds))
        model = RemoteModel(http, endpoint, settings)
        await rehearse(model, endpoint.provider, http)
        yield model
