import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest


class Home:
    """The real binary, with a temporary home folder."""

    def __init__(self, path):
        self.path = path
        self.binary = os.environ["CALENDAR_MCP_BINARY"]
        self.calendar = path / "calendars" / "Personal"
        self.env = {"HOME": str(path), "CALENDAR_MCP_HOME": str(path), "TZ": "Europe/Berlin", "LC_ALL": "C.UTF-8"}
        # Neither this machine's own calendar nor its clients are within reach.
        self.env["PATH"] = str(path / "bin")
        if sys.platform != "linux":
            self.env["CALENDAR_MCP_SYSTEM_CALENDAR"] = "off"

    def run(self, *command):
        done = subprocess.run(
            command, env=self.env, cwd=self.path, input="", capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    @contextmanager
    def over_http(self):
        """Yields the URL and the token."""
        with subprocess.Popen([self.binary, "--http", "0"], env=self.env, stderr=subprocess.PIPE, text=True) as server:
            try:
                yield (
                    re.search(r"http://\S+", server.stderr.readline())[0],
                    self.run(self.binary, "token").stdout.strip(),
                )
            finally:
                server.terminate()

    def example(self, name):
        return Path(self.binary).parent / "examples" / name

    def call(self, tool, **arguments):
        return json.loads(self.run(self.binary, "call", tool, json.dumps(arguments)).stdout)


@pytest.fixture
def home(tmp_path: Path):
    return Home(tmp_path)
