import shutil
import subprocess
from pathlib import Path

import pytest

TESTS = Path(__file__).parent.parent


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def node_server():
    """The command of a real MCP server, by its name. They are installed on first use."""
    if not (npm := shutil.which("npm")):
        pytest.skip("npm is not installed, and the real MCP servers come from it")
    folder, wanted = TESTS.parent / ".cache" / "node", (TESTS / "package.json").read_bytes()
    installed = folder / "installed.json"
    if not installed.exists() or installed.read_bytes() != wanted:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "package.json").write_bytes(wanted)
        flags = ["--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
        subprocess.run([npm, "install", *flags], cwd=folder, check=True, timeout=300)
        installed.write_bytes(wanted)
    return lambda name: ["node", str(folder / "node_modules/@modelcontextprotocol" / f"server-{name}/dist/index.js")]
