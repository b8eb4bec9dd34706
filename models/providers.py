"""From a model's name to its LangChain client."""

import os
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from iquery.errors import ModelError
from iquery.models.deadline import closable_client
from iquery.secrets import keep_secret, redact
from iquery.settings import Settings
from iquery.text import one_line, shorten

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel


def chat_named(name: str, settings: Settings) -> "BaseChatModel":
    """`provider:model` goes to LangChain's package for that provider, and any other name to the endpoint."""
    provider, _, model = name.partition(":")
    if model and provider == "anthropic":
        return _anthropic(model, settings)
    if model and provider == "openai":
        return _endpoint(model, settings)
    return (model and _other(provider, model)) or _endpoint(name, settings)


def _endpoint(model: str, settings: Settings) -> "BaseChatModel":
    options = _client_options(model, "OPENAI", settings.api_key, settings.base_url, settings)
    from iquery.models.endpoint import EndpointChat

    return EndpointChat(**options, use_responses_api=False, stream_usage=True)


def _anthropic(model: str, settings: Settings) -> "BaseChatModel":
    try:
        from langchain_anthropic import ChatAnthropic
    except ImportError:
        raise ModelError(
            "This needs the 'anthropic' extra. Install it: pip install 'iquery-agent[anthropic]'"
        ) from None
    key, url = settings.anthropic_api_key, settings.anthropic_base_url
    return ChatAnthropic(**_client_options(model, "ANTHROPIC", key, url, settings))


def _client_options(
    model: str, variable: str, key: SecretStr | None, url: str | None, settings: Settings
) -> dict[str, Any]:
    if not key and not url:
        raise ModelError(
            f"The model {model!r} needs an endpoint. Set {variable}_API_KEY, or {variable}_BASE_URL for a local "
            "server, or use --model builtin."
        )
    keep_secret(key.get_secret_value() if key else None)
    return {
        "model": model,
        "base_url": url,
        "api_key": key or SecretStr("none"),  # Given none, the SDK would take the environment's.
        "timeout": settings.model_timeout,
        "max_retries": 0,  # `Model` retries, so that the user sees the wait.
        "http_client": closable_client(os.environ.get(f"{variable}_PROXY") or None),
        f"{variable.lower()}_proxy": None,  # LangChain takes a client or a proxy, and not both.
        "require_finish_signal": True,
    }


def _other(provider: str, model: str) -> "BaseChatModel | None":
    """None where the prefix names no provider, as in Ollama's `qwen3:8b`. Each package reads its own variables."""
    from langchain.chat_models import init_chat_model

    try:
        return init_chat_model(model, model_provider=provider)
    except Exception as error:
        if "Unsupported provider" in str(error):
            return None
        cause = shorten(one_line(redact(str(error))), 300)
        raise ModelError(f"The provider {provider!r} is not set up: {cause}") from None
