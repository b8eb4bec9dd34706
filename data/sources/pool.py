"""A bounded set of connections, and the one place where a query is timed, cancelled and cleaned up after."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from iquery.data.sources.engines.protocol import Cursor, Engine, Session
from iquery.errors import IQueryError, QueryError, QueryTimeout
from iquery.secrets import redact
from iquery.stopping import stop_signal
from iquery.text import one_line, shorten

POOL_SIZE = 8
_WATCH_SECONDS = 0.1


class Execution:
    """One query on one session."""

    cursor: Cursor

    def __init__(self, engine: Engine, session: Session, timeout: float) -> None:
        self.session = session
        self.stopped_by: BaseException | None = None
        self._engine, self._timeout = engine, timeout
        self._ended, self._lock = threading.Event(), threading.Lock()
        self._stop_signal = stop_signal()
        threading.Thread(target=self._watch, name="iquery-deadline", daemon=True).start()

    def _watch(self) -> None:
        """Cancels again and again, since an engine ignores a cancel that comes just before its query."""
        deadline = time.monotonic() + self._timeout
        while not self._ended.wait(min(self._timeout, _WATCH_SECONDS)):
            if self._stop_signal.is_set():
                self.stop(KeyboardInterrupt())
            elif self.stopped_by or time.monotonic() >= deadline:
                self.stop(timed_out(self._timeout))

    def stop(self, reason: BaseException) -> None:
        with self._lock:
            if not self._ended.is_set():
                self.stopped_by = self.stopped_by or reason
                with suppress(Exception):
                    self.session.cancel()

    def end(self) -> None:
        """After this no cancel can reach the session, so it may serve another query."""
        with self._lock:
            self._ended.set()

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn whatever the driver raises into one of iQuery's errors."""
        try:
            if not self.stopped_by:
                yield
                return
        except Exception as error:
            if not self.stopped_by:
                raise explained(self._engine, error, self._timeout) from None
        raise self.stopped_by from None


def timed_out(seconds: float) -> QueryTimeout:
    return QueryTimeout(
        f"The query was stopped after {seconds:g} s. Filter or aggregate more and check each join's condition, "
        "or raise IQUERY_TIMEOUT."
    )


def explained(engine: Engine, error: Exception, timeout: float) -> IQueryError:
    sorted_error = error if isinstance(error, IQueryError) else engine.explain(error)
    if isinstance(sorted_error, QueryTimeout):
        return timed_out(timeout)
    return type(sorted_error)(shorten(one_line(redact(str(sorted_error))), 700))


class Pool:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._idle: list[Session] = []
        self._slots = threading.BoundedSemaphore(POOL_SIZE)
        self._closings = 0

    @contextmanager
    def run(self, sql: str, timeout: float, row_limit: int | None = None) -> Iterator[Execution]:
        if not self._slots.acquire(timeout=min(timeout, threading.TIMEOUT_MAX)):
            raise QueryError(f"All {POOL_SIZE} connections stayed busy for {timeout:g} s. Try again.")
        try:
            closings, run = self._closings, self._start(timeout, row_limit)
            try:
                with run.explaining():
                    run.cursor = run.session.execute(sql)
                yield run
            except KeyboardInterrupt as interrupt:
                run.stop(interrupt)
                raise
            finally:
                self._release(run, keep=closings == self._closings)
        finally:
            self._slots.release()

    def _start(self, timeout: float, row_limit: int | None) -> Execution:
        """Take an idle session that still works, or else make one."""
        while True:
            try:
                session, fresh = self._idle.pop(), False
            except IndexError:
                session, fresh = self._connect(timeout), True
            run = Execution(self._engine, session, timeout)
            try:
                with run.explaining():
                    session.begin(timeout, row_limit)
                return run
            except BaseException as error:
                self._release(run, keep=False)
                if fresh or not isinstance(error, IQueryError):
                    raise

    def _connect(self, timeout: float) -> Session:
        try:
            return self._engine.connect()
        except Exception as error:
            raise explained(self._engine, error, timeout) from None

    def _release(self, run: Execution, *, keep: bool) -> None:
        run.end()
        with suppress(Exception):
            if run.session.finish() and keep and not run.stopped_by:
                self._idle.append(run.session)
                return
        with suppress(Exception):
            run.session.close()

    def close(self) -> None:
        """Close every idle connection, and each busy one as its query ends. A later query connects anew."""
        self._closings += 1
        while self._idle:
            with suppress(Exception):
                self._idle.pop().close()
