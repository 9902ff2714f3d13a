"""shaper survives its own bugs, so a test could pass over one. This fails each test during which one is logged.

A test of that survival is marked `expects_bug`, and fails if none is.
"""

import os
import tempfile
from pathlib import Path

import pytest

from tests.bugs.sitecustomize import FILE_VARIABLE, OPENING


def pytest_configure(config):
    config.addinivalue_line("markers", "expects_bug: shaper logs a bug of its own during this test")
    folder, patch = tempfile.TemporaryDirectory(), pytest.MonkeyPatch()
    config.add_cleanup(folder.cleanup)
    config.add_cleanup(patch.undo)
    patch.setenv(FILE_VARIABLE, os.path.join(folder.name, "bugs"))
    patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    file = Path(os.environ[FILE_VARIABLE])
    logged = file.read_text(encoding="utf-8") if file.exists() else ""
    file.unlink(missing_ok=True)
    # A child that is given an environment of its own, as by an MCP client, shows its bugs only on stderr.
    stderr = "".join(text for title, text in report.sections if title == f"Captured stderr {call.when}")
    logged = logged or (stderr if OPENING in stderr else "")
    if item.get_closest_marker("expects_bug"):
        complaint = "no bug was logged" if call.when == "call" and not logged else ""
    else:
        complaint = logged
    if complaint and report.passed:
        report.outcome, report.longrepr = "failed", complaint
    return report
