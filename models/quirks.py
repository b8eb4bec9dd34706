"""Where providers differ. A quirk applies to the models that it names, and to any whose refusal shows its sign."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from langchain_core.messages import BaseMessage

from iquery.models import history
from iquery.records import Json


@dataclass(frozen=True, eq=False)
class Quirk:
    reason: str
    sign: str  # A pattern in the refusal, which begins with the status.
    models: str | None = None  # A pattern in the model's name.
    client: Json = field(default_factory=dict)  # Fields to set on the LangChain client.
    rewrite: Callable[[list[BaseMessage]], list[BaseMessage]] | None = None
    only_without_tools: bool = False
    can_force_call: bool = True
    takes_originals: bool = True
    remembered: bool = True  # False where the cause lies in one conversation, and not in the server.


_MISTRAL = r"(mi[sx]|dev|magi|mini|code)s?tral"

# They apply in this order, so a later one overrules an earlier.
QUIRKS = (
    Quirk(
        "Current OpenAI models call tools only through Responses. With nothing stored there, reasoning is replayed.",
        sign=r"v1/responses",
        models=r"^gpt-(5\.[6-9]|[6-9]|5.*-(pro|codex))",
        client={"use_responses_api": True, "store": False, "include": ["reasoning.encrypted_content"]},
    ),
    Quirk(
        "A gateway may serve those models through Chat Completions alone.",
        sign=r"^40[45] (?!.*model_not_found).* /responses$",
        client={"use_responses_api": False},
    ),
    Quirk(
        "Hosted Qwen3 thinks only while it streams.",
        sign="enable_thinking",
        client={"extra_body": {"enable_thinking": False}},
    ),
    Quirk("Older servers report no usage in a stream.", sign="stream_options", client={"stream_usage": False}),
    Quirk("Claude and DeepSeek take no forced call while they think.", sign="tool_choice", can_force_call=False),
    Quirk(
        "Signed or encrypted reasoning is void under another account, or after a change on the server.",
        sign=r"encrypted.content|(invalid|corrupted)\W+(thought.)?signature|signature is not valid|'reasoning' item",
        takes_originals=False,
        remembered=False,
    ),
    Quirk(
        "Anthropic and Bedrock refuse calls in the history of a request that has no tools.",
        sign=r"must define\W+tools|toolConfig|without `tools=`",
        models="claude",
        rewrite=history.calls_as_text,
        only_without_tools=True,
    ),
    Quirk(
        "Mistral's and Gemma's templates want the user and the assistant to speak in turn.",
        sign=r"must alternate|role 'user' after role 'tool'",
        models=_MISTRAL,
        rewrite=history.alternating,
    ),
    Quirk(
        "Mistral wants a call's id to be nine letters or digits.",
        sign=r"tool call id.*length (of )?9",
        models=_MISTRAL,
        rewrite=history.with_short_call_ids,
    ),
    Quirk(
        "Gemini 3 wants a signature on calls that it did not make, and publishes one for the purpose.",
        sign=r"missing.*thought.signature",
        models=r"gemini-[3-9]",
        rewrite=history.with_placeholder_signatures,
    ),
    Quirk(
        "DeepSeek and Kimi want `reasoning_content` on messages that they did not write.",
        sign=r"missing.*reasoning_content|reasoning_content.*(missing|must be passed)",
        models=r"^deepseek-(flash|v[4-9]|reasoner)",
        rewrite=history.with_empty_reasoning,
    ),
    Quirk(
        "Some servers refuse the reasoning that they sent.",
        sign=r"^4\d\d .*reasoning(_content|_details|['\"`])",
        rewrite=history.without_reasoning,
    ),
)


def quirks_of(model: str) -> list[Quirk]:
    return [quirk for quirk in QUIRKS if quirk.models and re.search(quirk.models, model, re.IGNORECASE)]


def quirk_shown(refusal: str, known: Sequence[Quirk]) -> Quirk | None:
    """The first quirk that the refusal points to, of those not yet known."""
    return next((q for q in QUIRKS if q not in known and re.search(q.sign, refusal, re.IGNORECASE)), None)
