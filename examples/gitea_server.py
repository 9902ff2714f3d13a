"""A real Gitea in a temporary folder, on loopback, with a repository of a few hundred issues.

    python examples/gitea_server.py     # prints its variables, and runs until interrupted

It needs `gitea` and `git` on the PATH. It is offline: it checks for no update and fetches no avatar.
"""

import os
import random
import re
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2

OWNER, REPO = "plant", "line-3"
ISSUES = 240
LABELS = ("bug", "feature", "safety", "question")
_PARTS = ("conveyor", "press", "welder", "scanner", "packer", "robot arm", "label printer", "컨베이어")
_FAULTS = ("stops at shift change", "overheats", "needs calibration", "reports a wrong count", "is slow to start")
_OTHER_REPOS = 24
_START_SECONDS = 120

_SETTINGS = """\
RUN_MODE = prod
; Gitea otherwise refuses to start as root, which is the only user in many containers.
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[indexer]
; Searches the database itself, so an issue is found as soon as it is made.
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Error
"""


@dataclass(frozen=True)
class Issue:
    title: str
    body: str
    labels: tuple[str, ...]
    closed: bool


@dataclass(frozen=True)
class Gitea:
    url: str
    token: str

    @property
    def document(self) -> str:
        return f"{self.url}/swagger.v1.json"

    def client(self) -> httpx2.Client:
        return httpx2.Client(
            base_url=f"{self.url}/api/v1", headers={"Authorization": f"token {self.token}"}, timeout=60
        )


def seeded_issues() -> list[Issue]:
    """The same issues at every run. The first is number 1."""
    pick = random.Random(3)

    def issue() -> Issue:
        part, fault, station = pick.choice(_PARTS), pick.choice(_FAULTS), pick.randint(1, 40)
        body = f"The {part} at station {station} {fault}. Seen {pick.randint(2, 9)} times this week on the night shift."
        labels = tuple(pick.sample(LABELS, pick.choice((0, 1, 1, 1, 2))))
        return Issue(f"Station {station}: {part} {fault}", body, labels, closed=pick.random() < 0.25)

    return [issue() for _ in range(ISSUES)]


@contextmanager
def running_gitea() -> Iterator[Gitea]:
    with tempfile.TemporaryDirectory() as folder:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        settings = Path(folder, "app.ini")
        settings.write_text(_SETTINGS.format(port=port), encoding="utf-8")
        command = ["gitea", "--work-path", folder, "--config", str(settings)]
        environment = os.environ | {"HOME": folder}

        def run(*arguments: str) -> str:
            return subprocess.check_output([*command, *arguments], env=environment, text=True)

        run("migrate")
        account = ["--username", OWNER, "--email", f"{OWNER}@example.com", "--password", secrets.token_hex()]
        run("admin", "user", "create", *account, "--admin", "--must-change-password=false")
        token = run("admin", "user", "generate-access-token", "--username", OWNER, "--scopes", "all", "--raw")
        # On a busy machine, Gitea prints warnings of slow queries around the token.
        gitea = Gitea(f"http://127.0.0.1:{port}", re.findall(r"^[0-9a-f]{40}$", token, re.MULTILINE)[0])
        with subprocess.Popen([*command, "web"], env=environment, stdout=subprocess.DEVNULL) as server:
            try:
                _wait_for(gitea, server)
                _seed(gitea)
                yield gitea
            finally:
                server.terminate()


def _wait_for(gitea: Gitea, server: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(httpx2.TransportError):
            httpx2.get(f"{gitea.url}/api/healthz")
            return
        time.sleep(0.1)
    raise RuntimeError("Gitea did not start")


def _seed(gitea: Gitea) -> None:
    with gitea.client() as client:

        def create(path: str, **body: object) -> int:
            return client.post(path, json=body).raise_for_status().json()["id"]

        create("/user/repos", name=REPO, description="Faults and requests of assembly line 3")
        for number in range(1, _OTHER_REPOS + 1):
            part = _PARTS[number % len(_PARTS)]
            create("/user/repos", name=f"station-{number}", description=f"Control code for the {part}")
        repo = f"/repos/{OWNER}/{REPO}"
        ids = {name: create(f"{repo}/labels", name=name, color="#336699") for name in LABELS}
        for issue in seeded_issues():
            labels = [ids[name] for name in issue.labels]
            create(f"{repo}/issues", title=issue.title, body=issue.body, labels=labels, closed=issue.closed)
        for number in range(1, 26):
            create(f"{repo}/issues/1/comments", body=f"Checked again on day {number}: the fault is still there.")


if __name__ == "__main__":
    with running_gitea() as started, suppress(KeyboardInterrupt):
        print(f"Document: {started.document}\nToken: {started.token}", flush=True)
        while True:
            time.sleep(60)
