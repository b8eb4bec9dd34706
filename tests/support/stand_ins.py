"""Stand-ins for servers that cannot be installed: a real server, behind a proxy that rewrites what it is sent."""

import re
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

_NO_READ_ONLY = b"SIGNAL SQLSTATE '42000' SET MYSQL_ERRNO = 1235, MESSAGE_TEXT = 'only noop implementation'"
WITHOUT_READ_ONLY = {rb"(SET SESSION|START) TRANSACTION READ ONLY": _NO_READ_ONLY}
TIDB = {
    **WITHOUT_READ_ONLY,
    rb"VERSION\(\)": b"'8.0.11-TiDB-v8.5.1'",
    rb"SESSION max_execution_time": b"@limit",  # MariaDB has no such variable.
}
REDSHIFT = {
    rb"version\(\)": b"'PostgreSQL 8.0.2 on i686-pc-linux-gnu, Redshift 1.0.77467'",
    rb"standard_conforming_strings|IntervalStyle|money|pg_get_keywords|relispartition|pg_index": b"not_in_redshift",
}


def _mysql_packets(file, rewrite):
    while header := file.read(4):
        body = rewrite(file.read(int.from_bytes(header[:3], "little")))
        yield len(body).to_bytes(3, "little") + header[3:] + body


def _postgres_packets(file, rewrite):
    kind = b""  # The first message has none.
    while size := file.read(4):
        body = rewrite(file.read(int.from_bytes(size) - 4))
        yield kind + (len(body) + 4).to_bytes(4) + body
        kind = file.read(1)


@contextmanager
def stand_in(url, replacements):
    """Yields the URL of the same database behind the proxy."""
    port, is_mysql = int(re.search(r":(\d+)/", url)[1]), url.startswith("mysql")

    def rewrite(body):
        for pattern, replacement in replacements.items():
            body = re.sub(pattern, replacement, body)
        return body

    def pass_on(packets, target):
        with suppress(OSError):
            for packet in packets:
                target.sendall(packet)
            target.shutdown(socket.SHUT_RDWR)

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as real:
                replies = iter(lambda: real.recv(65536), b"")
                threading.Thread(target=pass_on, args=(replies, self.request), daemon=True).start()
                pass_on((_mysql_packets if is_mysql else _postgres_packets)(self.rfile, rewrite), real)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        plain = "ssl_disabled=true" if is_mysql else "sslmode=disable&gssencmode=disable"
        try:
            yield f"{url.replace(f':{port}/', f':{proxy.server_address[1]}/')}?{plain}"
        finally:
            proxy.shutdown()
