"""The upstream server's process, and all that it starts."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

_SECONDS_TO_TERMINATE = 1
# Leads the server's process group and kills it once its own stdin closes, as it does even if the proxy is killed.
_WARDEN = ("/bin/sh", "-c", "trap '' TERM; read _; kill -KILL 0")


class Child:
    """A launcher such as npx runs the real server as its grandchild, so the whole tree is stopped together."""

    def __init__(self, command: Sequence[str]) -> None:
        if (program := shutil.which(command[0])) is None:
            raise FileNotFoundError(f"{command[0]}: command not found")
        group = None
        if sys.platform != "win32":
            self._warden = subprocess.Popen(_WARDEN, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, process_group=0)
            group = self._warden.pid
        self.process = subprocess.Popen(
            [program, *command[1:]], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=1 << 16, process_group=group
        )
        assert self.process.stdin and self.process.stdout
        self.stdin, self.stdout = self.process.stdin, self.process.stdout

    def stop(self) -> int:
        """Ends whatever still runs. Returns the server's exit status as a shell would give it."""
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/T", "/F", "/PID", str(self.process.pid)], capture_output=True, check=False)
        else:
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(self._warden.pid, signal.SIGTERM)
                self.process.wait(_SECONDS_TO_TERMINATE)
            self._warden.communicate()
            self.process.kill()  # in case it has left the group
        status = self.process.wait()
        return status if status >= 0 else 128 - status
