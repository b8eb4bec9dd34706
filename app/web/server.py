"""Serves the page on loopback, in this process, so that no password passes through a command line."""

import os
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import streamlit as st
import uvicorn
from streamlit.web.bootstrap import load_config_options

from iquery.app.web.backend import WebBackend
from iquery.app.web.gate import Gate
from iquery.app.web.page import show_page
from iquery.errors import SetupError

HOST = "127.0.0.1"
USUAL_PORTS = range(8501, 8521)
MAX_UPLOAD_MB = 1024  # Streamlit holds an upload in memory.

# These beat the user's own Streamlit configuration.
_OPTIONS = {
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "minimal",
    "client.disableDataExport": True,  # A grid's own download holds only its preview, with formulas left live.
    "global.developmentMode": False,
    "logger.level": "warning",
    "runner.postScriptGC": False,  # A full collection after each redraw starves the turn that is being watched.
    "secrets.files": [],  # Streamlit would copy the working folder's secrets.toml into the environment, untrusted.
    "server.address": HOST,
    "server.baseUrlPath": "",
    "server.enableAgentApi": False,
    "server.fileWatcherType": "none",
    "server.headless": True,
    "theme.baseFontSize": 15,
    "theme.light.primaryColor": "#1f5fa8",
    "theme.dark.primaryColor": "#4c8fd9",
}


def serve(
    backend: WebBackend, port: int | None, announce: Callable[[str], None], *, open_browser: bool = False
) -> None:
    """Run until interrupted. `announce` is given the address, with its token, once it takes connections."""
    with closing(_listen(port)) as listener, tempfile.TemporaryDirectory() as private:
        port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
        upload_mb = min(MAX_UPLOAD_MB, backend.settings.max_file_mb)
        page = st.App(lambda: show_page(backend))
        load_config_options({**_OPTIONS, "server.port": port, "server.maxUploadSize": upload_mb})
        config = uvicorn.Config(Gate(page, token, port), log_level="error", timeout_graceful_shutdown=2)
        address = f"http://{HOST}:{port}/?token={token}"
        announce(address)
        if open_browser:
            _open_browser(address, Path(private))
        uvicorn.Server(config).run([listener])


def _listen(port: int | None) -> socket.socket:
    for candidate in [*USUAL_PORTS, 0] if port is None else [port]:
        try:
            return socket.create_server((HOST, candidate))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
    raise SetupError(f"Cannot listen on port {port}: {reason}. Give another with --port, or leave it out.")


def _open_browser(address: str, private: Path) -> None:
    """By way of a file that only this user can read, as every user can read a browser's command line."""
    forward = private / "iquery.html"
    forward.write_text(f'<meta http-equiv="refresh" content="0; url={address}">', encoding="utf-8")
    threading.Thread(target=webbrowser.open, args=(forward.as_uri(),), daemon=True).start()
