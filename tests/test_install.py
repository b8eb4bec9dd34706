"""The package as a user installs it: from a wheel, outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile

from support.needs import ROOT, missing

LAYERS = ("app", "checks", "core", "data", "graph", "models", "nodes", "prompts", "tools")


def test_the_wheel_holds_every_file_and_answers(tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv") or missing("uv is needed to build the wheel")
    source, site = tmp_path / "source", tmp_path / "site"
    for name in LAYERS:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    files = [path.relative_to(source) for name in LAYERS for path in (source / name).rglob("*") if path.is_file()]
    subprocess.run([uv, "build", "--quiet", "--wheel", source, "--out-dir", tmp_path], check=True)

    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {f"iquery/{path.as_posix().removeprefix('core/')}" for path in files} <= set(wheel.namelist())
        wheel.extractall(site)
    for clash in ("tools", "graph", "data"):  # A user's own modules, which must not be mistaken for iQuery's.
        (tmp_path / f"{clash}.py").write_text("raise SystemExit('the wrong module')")
    # -S leaves out the editable install, and the dependencies come from this environment.
    env = {**os.environ, "PYTHONPATH": os.pathsep.join([str(site), sysconfig.get_path("purelib")])}
    command = [sys.executable, "-S", "-m", "iquery", "ask", "How many customers are there?"]
    assert "7,043" in subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout
