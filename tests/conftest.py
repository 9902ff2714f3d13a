import json
import os
import shutil
import subprocess
import threading
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from examples.erp_server import Erp
from tests.server import Server
from tests.vocabulary import use_exact_counts

pytest_plugins = ["tests.bugs.plugin"]

use_exact_counts()
os.environ["SHAPER_MASK_KEY"] = "the key of the tests"
settings.register_profile(
    "seeded", derandomize=True, max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

CORPUS = Path(__file__).parent.parent.parent / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus():
    """The folder of real responses, which are other people's data and so are not in this repository."""
    if not CORPUS.is_dir():
        pytest.skip("the corpus of real responses is not beside this checkout")
    return CORPUS


@pytest.fixture(scope="session")
def manifest(corpus):
    return json.loads((corpus / "manifest.json").read_text(encoding="utf-8"))


@pytest.fixture
def serve():
    """Starts a loopback server that answers as the given function does."""
    with ExitStack() as servers:
        yield lambda answer: servers.enter_context(Server(answer))


@pytest.fixture
def example_erp(monkeypatch):
    """The made-up ERP of examples/, with its variables set."""
    with Erp() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


@pytest.fixture
def redis_server(tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    socket = tmp_path_factory.mktemp("redis") / "s"
    with subprocess.Popen(
        ["redis-server", "--port", "0", "--unixsocket", socket, "--save", ""], stdout=subprocess.DEVNULL
    ) as process:
        while not socket.exists() and process.poll() is None:
            time.sleep(0.01)
        yield f"unix://{socket}", process
        process.kill()
