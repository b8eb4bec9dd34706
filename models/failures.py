"""Why a model call failed: whether to try again, and what to tell the user."""

import re
from dataclasses import dataclass
from typing import Any

from iquery.errors import ContextTooLong, ModelError
from iquery.models.storable import whole_characters
from iquery.records import Json
from iquery.secrets import redact
from iquery.text import one_line, shorten

_LONGEST_WAIT = 120.0


class TransientError(ModelError):
    """Another try may help."""

    def __init__(self, model: str, cause: str, advice: str, retry_after: float | None = None) -> None:
        super().__init__(f"The model {model!r} failed: {cause}. {advice}")
        self.cause, self.retry_after = cause, retry_after


@dataclass(frozen=True)
class _Cause:
    sign: str  # A pattern in what `describe` gives.
    kind: type[ModelError]
    text: str
    advice: str


_THROTTLED = ("the rate limit was reached (429)", "Wait a little, then resume.")
_NO_CREDIT = ("the account has no credit left ({detail})", "Top it up, or choose another --model.")
_TOO_LONG = ("the request is too long ({detail})", "Set IQUERY_CONTEXT_TOKENS to what it accepts.")

# The first that matches is the cause. They read the status and the words: the model may be any LangChain one.
_CAUSES = (
    _Cause(  # The server's own words may quote the key. Gemini answers 400.
        r"^401 |API key not valid|pass a valid API key",
        ModelError,
        "the endpoint rejected the API key",
        "Check {prefix}_API_KEY. A key is sent only to the {prefix}_BASE_URL that was set in the same place.",
    ),
    _Cause(r"free (allocated )?quota|FreeTierOnly|Arrearage", ModelError, *_NO_CREDIT),  # Qwen
    _Cause(r"#token-limit", TransientError, *_THROTTLED),  # Qwen throttles with OpenAI's code for an empty balance.
    _Cause(  # OpenAI; Kimi; GLM; Anthropic
        r"^402 |insufficient_quota|exceeded_current_quota|^\d+ 1113 |余额不足|insufficient balance|balance is too low",
        ModelError,
        *_NO_CREDIT,
    ),
    _Cause(r"^429 .*request too large", ContextTooLong, *_TOO_LONG),  # More than a whole minute's allowance.
    _Cause(r"^429 |rate_limit|RateLimit", TransientError, *_THROTTLED),
    _Cause(
        r"^413 |ContextOverflow|context.(length|size|window)|maximum context|too many tokens|range of input length"
        r"|(prompt|input|request) (is )?too l|max_model_len|input token count.*exceeds",
        ContextTooLong,
        *_TOO_LONG,
    ),
    _Cause(
        r"^404 |model_not_found",
        ModelError,
        "the endpoint has no such model ({detail})",
        "Check --model (or IQUERY_MODEL), and the path in {prefix}_BASE_URL.",
    ),
    _Cause(r"^403 ", ModelError, "the key may not use it ({detail})", "Check {prefix}_API_KEY and --model."),
    _Cause(
        r"^(5\d\d|408|409) |^0 .*(overloaded|server_error|api_error)",
        TransientError,
        "the server answered {status} ({detail})",
        "Resume when it is back.",
    ),
    _Cause(r"^0 .*Timeout", TransientError, "the request timed out", "Resume, or raise IQUERY_MODEL_TIMEOUT."),
    _Cause(
        r"^0 .*(IncompleteStream|RemoteProtocol|ReadError|No generation chunks)",
        TransientError,
        "the stream ended before the reply did",
        "Resume to try again.",
    ),
    _Cause(
        r"^0 .*JSONDecodeError",
        TransientError,
        "the reply was not whole JSON",
        "Check that {prefix}_BASE_URL is the address of the API, then resume.",
    ),
    _Cause(
        r"^0 .*(Connection|Transport|ModelAPIError)",
        TransientError,
        "the endpoint could not be reached",
        "Check {prefix}_BASE_URL and the server, then resume.",
    ),
    _Cause("", ModelError, "{detail}", "Check --model and {prefix}_BASE_URL."),
)


def describe(error: Exception) -> str:
    """One line: the status (0 for none), the server's code, all that it said, the classes, and the route."""
    body = _body(error)
    kinds = " ".join(kind.__name__ for kind in type(error).__mro__)
    route = str(getattr(getattr(error, "request", None), "url", "")).rpartition("/")[2]
    return one_line(f"{_status(error)} {body.get('code')} {body} {error} {kinds} /{route}")


def diagnose(error: Exception, model: str) -> ModelError:
    description = describe(error)
    cause = next(cause for cause in _CAUSES if re.search(cause.sign, description, re.IGNORECASE))
    said = whole_characters(str(_body(error).get("message") or error))
    values = {
        "detail": shorten(one_line(redact(said)), 300).rstrip("."),
        "status": _status(error) or "with an error",
        "prefix": "ANTHROPIC" if model.startswith("anthropic:") else "OPENAI",
    }
    text, advice = cause.text.format_map(values), cause.advice.format_map(values)
    if cause.kind is TransientError:
        return TransientError(model, text, advice, _retry_after(error))
    return cause.kind(f"The model {model!r} failed: {text}. {advice}")


def _body(error: Exception) -> Json:
    """The server's error object. Gemini puts it in a list; inside a 200, it is raised as a ValueError's argument."""
    body: Any = getattr(error, "body", None) or next(iter(error.args), None)
    body = body[0] if isinstance(body, list) and body else body
    body = body.get("error") or body if isinstance(body, dict) else body
    return body if isinstance(body, dict) else {"message": body if isinstance(body, str) else None}


def _status(error: Exception) -> int:
    given = (getattr(error, "status_code", None), _body(error).get("code"))
    return next((int(str(status)) for status in given if re.fullmatch(r"[45]\d\d", str(status))), 0)


def _retry_after(error: Exception) -> float | None:
    headers = getattr(getattr(error, "response", None), "headers", {})
    in_body = re.search(r"retryDelay\W+([\d.]+)s", str(_body(error)))  # Gemini
    try:
        return max(0.0, min(float(in_body[1] if in_body else headers["retry-after"]), _LONGEST_WAIT))
    except (KeyError, ValueError):
        return None
