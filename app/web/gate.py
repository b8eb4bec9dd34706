"""Stands before the whole server, so that no page, socket, upload or download is reached without the token."""

import html
import secrets
from urllib.parse import urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_LOOPBACK_NAMES = {"127.0.0.1", "localhost"}

# The browser may fetch nothing from elsewhere, whatever ends up in the page.
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self' 'unsafe-inline' 'wasm-unsafe-eval' blob:; form-action 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}

_LOCKED = """<!doctype html><meta charset="utf-8"><title>iQuery</title>
<body style="font: 16px/1.6 system-ui, sans-serif; max-width: 34em; margin: 18vh auto; padding: 0 1em">
<h1>iQuery</h1>
<p>iQuery was started anew, or this browser has not been here yet.
Open the link that <code>iquery web</code> printed, or paste its token here. Each start has a new one.</p>
<p lang="zh">iQuery 已重新启动，或此浏览器尚未访问过。
请打开 <code>iquery web</code> 打印的链接，或在此粘贴其中的令牌。每次启动的令牌都不同。</p>
<form action="/">{kept}<input name="token" type="password" aria-label="Token" size="40" autofocus>
<button>Open / 打开</button></form>
<script>  // Once the link was opened in any tab, this one can go on by itself.
setInterval(async () => (await fetch("/_stcore/health")).ok && location.reload(), 2000)
</script>
"""


class Gate:
    """The token comes once in the address, and from then on in a cookie."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._cookie = f"iquery-{port}"  # Browsers share cookies among a host's ports.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        handler = self._app if scope["type"] == "lifespan" else self._handler(HTTPConnection(scope))
        await handler(scope, receive, send_with_headers)

    def _handler(self, request: HTTPConnection) -> ASGIApp:
        is_socket = request.scope["type"] == "websocket"
        if _is_from_this_page(request):
            if not is_socket and self._is_token(request.query_params.get("token")):
                return self._admit(request)
            if self._is_token(request.cookies.get(self._cookie)):
                return self._app
        if is_socket:
            return WebSocketClose()
        if request.url.path.startswith("/_stcore/"):  # Streamlit would take a 403 for a fault of CORS.
            return Response(status_code=401)
        field = '<input type="hidden" name="{}" value="{}">'
        kept = "".join(field.format(html.escape(name), html.escape(value)) for name, value in _kept_query(request))
        return HTMLResponse(_LOCKED.format(kept=kept), status_code=403)

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").strip().encode(), self._token.encode())

    def _admit(self, request: HTTPConnection) -> Response:
        response = RedirectResponse(f"/?{urlencode(_kept_query(request))}".removesuffix("?"), status_code=303)
        response.set_cookie(self._cookie, self._token, httponly=True, samesite="lax")
        return response


def _is_from_this_page(request: HTTPConnection) -> bool:
    """The cookie alone won't do: a browser also sends it for pages that other local ports serve."""
    host = request.headers.get("host", "")
    own_origin = f"http://{host}"
    return host.partition(":")[0] in _LOOPBACK_NAMES and request.headers.get("origin", own_origin) == own_origin


def _kept_query(request: HTTPConnection) -> list[tuple[str, str]]:
    return [(name, value) for name, value in request.query_params.multi_items() if name != "token"]
