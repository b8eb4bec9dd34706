"""One model behind one method: an endpoint, the built-in analyst, or any LangChain chat model."""

import logging
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from langchain_core.messages import AIMessage, BaseMessage
from langgraph.constants import TAG_NOSTREAM

from iquery.errors import UsageError
from iquery.events import Event, emit, is_heard
from iquery.models.failures import diagnose
from iquery.models.replies import Reply, tidy
from iquery.records import Json
from iquery.settings import Settings

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

BUILTIN = "builtin"
DEFAULT_HOSTED_MODEL = "gpt-5.5"
DEFAULT_CONTEXT_TOKENS = 32_000
_FIRST_WAIT = 0.5

log = logging.getLogger("iquery")


def default_model_name(settings: Settings) -> str:
    return settings.model or (DEFAULT_HOSTED_MODEL if settings.api_key else BUILTIN)


def check_model(model: object) -> None:
    if not (model is None or hasattr(model, "bind_tools") or (isinstance(model, str) and model.isprintable())):
        raise UsageError(f"The model must be a name, or a LangChain chat model; {ascii(model)[:60]} is neither.")


def name_of(model: "str | BaseChatModel") -> str:
    if isinstance(model, str):
        return model
    return str(getattr(model, "model_name", None) or getattr(model, "model", None) or type(model).__name__)


@dataclass(frozen=True)
class Model:
    name: str
    chat: "BaseChatModel"
    settings: Settings

    @property
    def context_tokens(self) -> int:
        return self.settings.context_tokens or (self.chat.profile or {}).get("max_input_tokens", DEFAULT_CONTEXT_TOKENS)

    def reply(
        self,
        messages: Sequence[BaseMessage],
        tools: Sequence[Json] = (),
        *,
        originals: Mapping[str, Json] = {},
        must_call: bool = False,
    ) -> Reply:
        """Retries what may pass, with back-off. Raises `ModelError`."""
        retries = 0
        while True:
            try:
                return tidy(self._send(messages, tools, must_call), {tool["function"]["name"] for tool in tools})
            except Exception as error:
                if hasattr(self.chat, "adapt") and self.chat.adapt(str(error)):
                    continue
                failure = diagnose(error, self.name)
                if not failure.passing or retries == self.settings.model_retries:
                    raise failure.error from None  # The original may quote the key.
            retries += 1
            backoff = _FIRST_WAIT * 2 ** (retries - 1) * random.uniform(1, 1.25)
            wait = backoff if failure.retry_after is None else failure.retry_after
            notice = (
                f"{self.name}: {failure.passing}. Retry {retries} of {self.settings.model_retries} in {wait:.1f} s."
            )
            log.info(notice)
            emit(Event("notice", notice))
            time.sleep(wait)

    def _send(self, messages: Sequence[BaseMessage], tools: Sequence[Json], must_call: bool) -> AIMessage:
        bound = self.chat.bind_tools(tools, **({"tool_choice": "any"} if must_call else {})) if tools else self.chat
        runnable = bound.with_config(tags=[TAG_NOSTREAM])
        if not (self.settings.stream and is_heard()):
            return runnable.invoke(messages)
        whole: Any = None
        for chunk in runnable.stream(messages):
            whole = chunk if whole is None else whole + chunk
            if chunk.text:
                emit(Event("token", str(chunk.text)))
        return cast(AIMessage, whole)


def open_model(model: "str | BaseChatModel", settings: Settings) -> Model:
    """Any model but the built-in analyst. Raises `ModelError` where it is not set up."""
    if not isinstance(model, str):
        return Model(name_of(model), model, settings)
    from iquery.models.endpoint import endpoint_chat

    return Model(model, endpoint_chat(model, settings), settings)
