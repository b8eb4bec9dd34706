import http.client
from contextlib import closing

import psutil
import pytest

from iquery.app.web.uploads import Uploads
from iquery.errors import UsageError
from support.browser import Server
from support.cli import iquery

SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "c2l4dGVlbiBsZXR0ZXJzIQ==",
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    env = {"IQUERY_HOME": str(tmp_path_factory.mktemp("home")), "STREAMLIT_SERVER_ADDRESS": "0.0.0.0"}
    with Server(env=env) as running:
        yield running


def fetch(server, path, method="GET", **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request(method, path, headers=headers)
        return connection.getresponse()


@pytest.fixture
def cookie(server):
    return fetch(server, f"/?token={server.token}").headers["Set-Cookie"].partition(";")[0]


def test_it_listens_on_loopback_alone_and_keeps_the_token_off_its_command_line(server):
    process = psutil.Process(server.process.pid)
    listening = [tuple(each.laddr) for each in process.net_connections() if each.status == "LISTEN"]
    assert listening == [("127.0.0.1", server.port)]
    assert server.token not in " ".join(process.cmdline())


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("GET", "/"),
        ("GET", "/?token=wrong"),
        ("GET", "/?token=%E9%94%99"),
        ("GET", "/media/a.csv"),
        ("PUT", "/_stcore/upload_file/a/b"),
        ("GET", "/_stcore/health"),
    ],
)
def test_nothing_is_served_without_the_token(server, method, path):
    assert fetch(server, path, method).status == (401 if "_stcore" in path else 403)


def test_the_token_moves_from_the_address_to_a_cookie(server, cookie):
    admitted = fetch(server, f"/?token={server.token}&thread=t1")
    assert admitted.headers["Location"] == "/?thread=t1"
    assert "HttpOnly" in admitted.headers["Set-Cookie"]
    page = fetch(server, "/", Cookie=cookie)
    assert page.status == 200
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]


def test_the_socket_needs_the_token_and_the_pages_own_origin(server, cookie):
    def status(**headers):
        return fetch(server, "/_stcore/stream", **SOCKET, **headers).status

    assert status(Cookie=cookie, Origin=server.address) == 101
    assert status(Origin=server.address) == 403
    assert status(Cookie=cookie, Origin="http://127.0.0.1") == 403
    assert status(Cookie=cookie, Host="elsewhere.invalid") == 403


def test_a_port_in_use_and_a_missing_source_are_one_line_each(server):
    taken, absent = iquery("web", "--port", server.port), iquery("web", "--db", "absent.csv")
    assert (taken.status, absent.status) == (2, 2)
    assert "--port" in taken.err and "absent.csv" in absent.err


@pytest.mark.parametrize(
    "name", ["../../a.csv", "/a.csv", "..\\..\\a.csv", "C:a.csv", ".a.csv", "a\0.csv", "长" * 300 + ".csv"]
)
@pytest.mark.parametrize("thread_id", ["t1", "../.."])
def test_an_upload_stays_in_its_folder(home, tmp_path, name, thread_id):
    uploads = Uploads(home, thread_id)
    path = uploads.add(name, b"a\n1\n")
    assert path.resolve().parents[2] == home / "threads"
    assert [path] == uploads.files == [file for file in tmp_path.rglob("*") if file.is_file()]


@pytest.mark.parametrize("name", ["..", "", "run.exe"])
def test_an_upload_that_is_no_data_is_refused(home, name):
    with pytest.raises(UsageError, match="Upload CSV"):
        Uploads(home, "t1").add(name, b"")
