"""One model behind one method: an endpoint, the built-in analyst, or any LangChain chat model."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

from langchain_core.messages import AIMessage, BaseMessage
from langgraph.constants import TAG_NOSTREAM
from tenacity import RetryCallState, Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential_jitter

from iquery.errors import UsageError
from iquery.events import Event, emit, is_heard
from iquery.models.deadline import within
from iquery.models.endings import check_request_was_read, is_cut_off
from iquery.models.failures import TransientError, describe, diagnose
from iquery.models.originals import original_of, with_originals
from iquery.models.providers import chat_named
from iquery.models.quirks import QUIRKS, Quirk, quirk_shown, quirks_of
from iquery.models.replies import Reply, read_reply
from iquery.records import Json
from iquery.settings import Settings
from iquery.stopping import sleep
from iquery.workings import WorkingFilter

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

BUILTIN = "builtin"
DEFAULT_HOSTED_MODEL = "gpt-6.2-sol"
DEFAULT_CONTEXT_TOKENS = 32_000
_BACK_OFF = wait_exponential_jitter(multiplier=0.5, max=60, jitter=0.25)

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


@dataclass
class Model:
    """Keep one for as long as the model is used: it learns the server's quirks from its refusals."""

    name: str
    chat: "BaseChatModel"
    settings: Settings
    quirks: list[Quirk] = field(default_factory=list)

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
        """`originals`: earlier replies' `original`, by the id of the message made from each. Raises `ModelError`."""
        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=stop_after_attempt(self.settings.model_retries + 1),
            wait=_wait,
            before_sleep=self._announce_retry,
            sleep=sleep,
            reraise=True,
        )
        return retrying(self._attempt, messages, tools, originals, must_call)

    def _attempt(
        self, messages: Sequence[BaseMessage], tools: Sequence[Json], originals: Mapping[str, Json], must_call: bool
    ) -> Reply:
        """A refusal that shows a quirk is no failure: the request is changed, and sent again at once."""
        quirks = self.quirks
        while True:
            taken = originals if all(quirk.takes_originals for quirk in quirks) else {}
            request = with_originals(messages, tools, taken, self.name)
            try:
                message = self._send(request, tools, must_call, quirks)
                break
            except Exception as error:
                if not (shown := quirk_shown(describe(error), quirks)):
                    raise diagnose(error, self.name) from None  # The original may quote the key.
                log.info("%s: %s", self.name, shown.reason)
                quirks = sorted([*quirks, shown], key=QUIRKS.index)
        self.quirks = [quirk for quirk in quirks if quirk.remembered]
        check_request_was_read(message, request, tools, self.name)
        names = {tool["function"]["name"] for tool in tools}
        reply = read_reply(message, names, cut_off=is_cut_off(message, self.name))
        if (reply.text or reply.calls) and not reply.cut_off:
            reply.original = original_of(message, self.name, request, tools)
        return reply

    def _send(
        self, messages: list[BaseMessage], tools: Sequence[Json], must_call: bool, quirks: Sequence[Quirk]
    ) -> AIMessage:
        chat = self.chat
        for quirk in quirks:
            if quirk.client:
                chat = chat.model_copy(update=quirk.client)
            if quirk.rewrite and not (tools and quirk.only_without_tools):
                messages = quirk.rewrite(messages)
        can_force = (chat.profile or {}).get("tool_choice", True) and all(quirk.can_force_call for quirk in quirks)
        bound = chat.bind_tools(tools, **({"tool_choice": "any"} if must_call and can_force else {})) if tools else chat
        runnable = bound.with_config(tags=[TAG_NOSTREAM])
        streaming = self.settings.stream and is_heard()

        def request() -> Iterable[AIMessage]:
            if streaming:
                return runnable.stream(messages)
            # Under LangGraph's `messages` mode a client would stream unasked, and complete half-written arguments.
            options: Json = {"stream": False} if hasattr(chat, "stream_usage") else {}
            return [runnable.invoke(messages, **options)]

        whole: Any = None
        reader = WorkingFilter()
        for part in request() if self.name == BUILTIN else within(self.settings.model_timeout, request):
            whole = part if whole is None else whole + part
            if streaming and (shown := reader.feed(str(part.text))):
                emit(Event("token", shown))
        if shown := reader.close():
            emit(Event("token", shown))
        return cast(AIMessage, whole)

    def _announce_retry(self, state: RetryCallState) -> None:
        notice = (
            f"{self.name}: {_failure(state).cause}. "
            f"Retry {state.attempt_number} of {self.settings.model_retries} in {state.upcoming_sleep:.1f} s."
        )
        log.info(notice)
        emit(Event("notice", notice))


def open_model(model: "str | BaseChatModel", settings: Settings) -> Model:
    """Any model but the built-in analyst. Raises `ModelError` where it is not set up."""
    if isinstance(model, str):
        chat = chat_named(model, settings)
        return Model(model, chat, settings, quirks_of(name_of(chat)))
    # The user's own client stays as they set it up, unless the server refuses that.
    return Model(name_of(model), model, settings, [quirk for quirk in quirks_of(name_of(model)) if not quirk.client])


def _failure(state: RetryCallState) -> TransientError:
    return cast(TransientError, state.outcome and state.outcome.exception())


def _wait(state: RetryCallState) -> float:
    asked = _failure(state).retry_after
    return _BACK_OFF(state) if asked is None else asked
