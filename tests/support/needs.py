"""What a test needs from outside the checkout. Where it is missing the test skips; under .ci/run it fails."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def missing(reason):
    if os.environ.get("TEST_REQUIRE_ALL"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def shared(relative):
    """A path in the public test data, which lies beside the checkout."""
    path = ROOT.parent / "shared" / "data" / relative
    if not path.exists():
        missing(f"the public test data has no {relative}")
    return path
