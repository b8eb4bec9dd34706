import subprocess
import sys
from pathlib import Path

import pytest

from iquery.tools.python.tool import UNDONE

TESTS = str(Path(__file__).parents[2])


def in_another_process(code):
    script = (
        f"import sys; sys.path.append({TESTS!r})\nfrom support.workspace import Sandbox\nprint(Sandbox().ok({code!r}))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_everything_is_there_in_the_next_process(sandbox):
    sandbox.ok("""
import xml.dom.minidom, functools, dataclasses
from decimal import Decimal
rate = 2
def scaled(x, *, by=1): return x * rate * by
def outer():
    def fact(n): return 1 if n < 2 else n * fact(n - 1)
    return fact
fact = outer()
@functools.lru_cache
def cached(x): return x + rate
@dataclasses.dataclass
class Point:
    x: int
    def far(self): return self.x * rate
point = Point(4)
def build():
    return pd.DataFrame({
        '名': ['张', None] * 20000, 'mixed': [1, 'a'] * 20000, 'money': [Decimal('0.10'), None] * 20000,
        'when': pd.date_range('2020', periods=40000, freq='h', tz='Asia/Shanghai'),
        'kind': pd.Categorical(['a', 'b'] * 20000), 'n': pd.array([1, None] * 20000, 'Int64'), 'f': 0.5})
frame = build()
alias, frames = frame, {'first': frame}
""")
    assert in_another_process("""
pd.testing.assert_frame_equal(frame, build())
rate = 10
alias.loc[0, 'f'] = 9
print(scaled(1), fact(4), cached(1), point.far(), isinstance(point, Point), xml.dom.minidom.__name__)
print(frame.f[0], frames['first'] is frame)
""").splitlines() == ["10 24 11 40 True xml.dom.minidom", "9.0 True"]


def test_a_live_worker_notices_that_another_process_moved_on(sandbox):
    sandbox.ok("n = 1")
    in_another_process("n += 10")
    assert sandbox.ok("n") == "11"


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("while True: pass", "time limit of 1.5 s"),
        ("sum(range(10**14))", "time limit of 1.5 s"),
        ("big = bytearray(2**31)", "memory limit is 300 MB"),
        ("import os; os._exit(7)", "exited with status 7"),
        ("import ctypes; ctypes.string_at(0)", "crashed (SIGSEGV)"),
        ("import os, shutil; shutil.rmtree('..', ignore_errors=True); os._exit(0)", "exited with status 0"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_failed_step_changes_no_variable(new_sandbox, code, message):
    sandbox = new_sandbox(timeout=1.5, worker_memory_mb=300)
    sandbox.ok("kept, gone = [1], 2")
    output = sandbox.error(f"kept.append(2); del gone; fresh = 3; print('so far')\n{code}")
    assert output.startswith("so far\n") and message in output and UNDONE in output
    assert sandbox.ok("kept, gone, 'fresh' in dir()") == "([1], 2, False)"


def test_retried_code_does_not_change_a_frame_twice(warm):
    warm.ok("prices = pd.DataFrame({'p': np.ones(50_000), 's': 'text'})")
    warm.error("prices['p'] *= 100\nprices.loc[0, 's'] = 'x'\nprices['typo']")
    assert warm.ok("prices['p'] *= 100\nprices.p.max(), prices.s[0]") == "(100.0, 'text')"


def test_an_unchanged_frame_is_not_written_again(warm):
    def large_files():
        facts = [path.stat() for path in warm.snapshot.iterdir()]
        return {(each.st_ino, each.st_mtime_ns) for each in facts if each.st_size > 100_000}

    warm.ok("""n = np.arange(100_000)
big = pd.DataFrame({'f': n / 3, 's': n.astype(str), 'd': n.astype('M8[s]'), 'o': n.astype(object)})""")
    before = large_files()
    warm.ok("groups = big.groupby('s'); len(big)")
    warm.error("big.nope")
    warm.ok("del groups")
    assert large_files() == before
    warm.ok("big.loc[5, 'o'] = -1")
    assert len(large_files() - before) == 1
    warm.close()
    assert warm.ok("big.o[5], big.s[7]") == "(-1, '7')"
    warm.settings.max_extract_mb = 1  # Earlier revisions may then keep that much.
    warm.ok("del big, n")
    assert len(large_files()) < len(before) - 3


def test_what_cannot_be_kept_is_named(sandbox):
    output = sandbox.ok("lazy = (n for n in range(3)); n = 1\nwith open('f', 'w') as f: pass")
    assert "Could not be saved, so will be gone after a restart: lazy (cannot pickle 'generator' object)." in output
    sandbox.error("1 / 0")
    assert sandbox.ok("next(lazy)") == "0" and "lazy" in sandbox.summary()
    sandbox.close()
    assert sandbox.summary() == "n: int"
    assert sandbox.ok("n") == "1\nGone, as they could not be saved: lazy. Make them again if needed."
    assert sandbox.ok("n") == "1"


@pytest.mark.parametrize("loader", ["int, ('x',)", "__import__('os')._exit, (9,)"])
def test_a_variable_that_will_not_load_costs_no_other(sandbox, loader):
    sandbox.ok(f"a = 1\nbad = type('Bad', (), {{'__reduce__': lambda self: ({loader})}})()\nz = 2")
    sandbox.close()
    assert sandbox.ok("a + z").startswith("3\nCould not be restored: bad (")
    assert "bad" not in sandbox.summary()


def test_a_frame_too_large_for_today_is_there_tomorrow(new_sandbox):
    roomy, tight = new_sandbox(), new_sandbox(worker_memory_mb=100)
    roomy.ok("large = bytes(120 << 20)")
    assert "Could not be restored: large" in tight.ok("n = 1")
    assert roomy.ok("len(large) >> 20, n") == "(120, 1)"


def test_a_damaged_file_is_noticed(sandbox):
    sandbox.ok("word = 'abcdef'")
    sandbox.close()
    for path in sandbox.snapshot.iterdir():
        if not path.suffix:
            path.write_bytes(path.read_bytes().replace(b"abcdef", b"abcxyz"))
    assert "Could not be restored: word (its file is damaged)" in sandbox.error("word")


@pytest.mark.parametrize("ending", ["", "\n1 / 0"])
def test_a_step_that_is_taken_up_again_does_not_run_again(sandbox, ending):
    code = f"print('x', file=open('log', 'a'), flush=True){ending}"
    first = sandbox.run(code, "turn-1")
    sandbox.close()
    assert sandbox.run(code, "turn-1") == first and (sandbox.files / "log").read_text() == "x\n"
    sandbox.run(code, "turn-2")
    assert (sandbox.files / "log").read_text() == "x\nx\n"
