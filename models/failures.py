"""Why a model call failed: whether to try again, and what to tell the user."""

import re
from dataclasses import dataclass

from iquery.errors import ContextTooLong, ModelError
from iquery.models.storable import whole_characters
from iquery.secrets import redact
from iquery.text import one_line, shorten

_TOO_LONG = re.compile(
    r"context.length|context.(size|window)|maximum context|too many tokens|(prompt|input|request) (is )?too l"
    r"|range of input length|max_model_len",
    re.IGNORECASE,
)
_LONGEST_WAIT = 120.0


@dataclass(frozen=True)
class Failure:
    error: ModelError
    passing: str | None = None  # Where another try may help: the cause, in a few words.
    retry_after: float | None = None


def diagnose(error: Exception, model: str) -> Failure:
    """Reads the status and the words, not the class: servers disagree, and the model may be any LangChain one."""
    status = getattr(error, "status_code", None)
    body = getattr(error, "body", None)
    said = body.get("message") if isinstance(body, dict) else None
    detail = shorten(one_line(redact(whole_characters(str(said or error)))), 300).rstrip(".")
    code = str(getattr(error, "code", None) or "")
    kinds = " ".join(kind.__name__ for kind in type(error).__mro__)

    def lasting(cause: str, advice: str) -> Failure:
        return Failure(ModelError(f"{cause}. {advice}"))

    def passing(cause: str, advice: str) -> Failure:
        return Failure(ModelError(f"The model {model!r} failed: {cause}. {advice}"), cause, _retry_after(error))

    if status == 401:  # The server's own words may quote the key.
        return lasting("The endpoint rejected the API key (401)", "Check OPENAI_API_KEY and OPENAI_BASE_URL.")
    if status == 402 or code == "insufficient_quota":
        return lasting(f"The account has no credit left ({detail})", "Top it up, or choose another --model.")
    if status == 429:
        return passing("the rate limit was reached (429)", "Wait a little, then resume.")
    if status == 413 or "ContextOverflow" in kinds or _TOO_LONG.search(f"{code} {detail}"):
        advice = "Set IQUERY_CONTEXT_TOKENS to what it accepts."
        return Failure(ContextTooLong(f"The request is too long for the model {model!r} ({detail}). {advice}"))
    if status == 404 or code == "model_not_found":
        advice = "Check --model (or IQUERY_MODEL), and that OPENAI_BASE_URL ends in /v1."
        return lasting(f"The endpoint has no model {model!r} ({detail})", advice)
    if status == 403:
        return lasting(f"The key may not use the model {model!r} ({detail})", "Check OPENAI_API_KEY and --model.")
    if status and (status >= 500 or status in (408, 409)):
        return passing(f"the server answered {status} ({detail})", "Resume when it is back.")
    if "Timeout" in kinds:
        return passing("the request timed out", "Resume, or raise IQUERY_MODEL_TIMEOUT.")
    if re.search("Connection|Transport|ModelAPIError", kinds):
        return passing("the endpoint could not be reached", "Check OPENAI_BASE_URL and the server, then resume.")
    return lasting(f"The model {model!r} failed: {detail}", "Check --model and OPENAI_BASE_URL.")


def _retry_after(error: Exception) -> float | None:
    headers = getattr(getattr(error, "response", None), "headers", {})
    try:
        return max(0.0, min(float(headers["retry-after"]), _LONGEST_WAIT))
    except (KeyError, ValueError):
        return None
