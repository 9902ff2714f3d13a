import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from shaper import Profile
from shaper.authoring.samples import Sample
from shaper.cli import main
from shaper.measure.evaluation.scene import stage

ERP_SAMPLE = Path(__file__).parents[2] / "profiles" / "samples" / "erp-stock.json"


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command in an empty folder and an 80-column terminal. Gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def run(*arguments):
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def erp():
    return stage(Sample.read(ERP_SAMPLE), Profile.load("erp-stock"), ["markdown", "tsv", "records", "json"], rows=5)


def completion(text):
    return 200, {"choices": [{"message": {"content": text}}], "usage": {"prompt_tokens": 7, "completion_tokens": 2}}


class StandIn(HTTPServer):
    """A chat endpoint on loopback. `respond` takes the response and the question, and gives a status and a body."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests = []
        self.respond = lambda response, question: completion("yes")


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        response, _, question = body["messages"][1]["content"].partition("\n")[2].rpartition("\n\nQuestion: ")
        self.server.requests.append({"path": self.path, "headers": self.headers, "body": body, "response": response})
        status, reply = self.server.respond(response, question)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply).encode())

    def log_message(self, *_):
        """Quiet, since the tests read stderr."""


@pytest.fixture
def stand_in():
    with StandIn() as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        yield server
        server.shutdown()
