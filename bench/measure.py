"""Starting programs, timing them, and printing the table."""

import json
import os
import re
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .data import ZONE

ROOT = Path(__file__).parents[1]
OURS = Path(os.environ["RELEASE"]) / "calendar-mcp-server"
Command = Sequence[str | Path]


def environment(home: Path, **more: str) -> dict[str, str]:
    own = {"HOME": str(home), "CALENDAR_MCP_HOME": str(home), "TZ": ZONE.key, "LC_ALL": "C.UTF-8"}
    # This computer's keychain is out of reach.
    return {"PATH": os.environ["PATH"], "DBUS_SESSION_BUS_ADDRESS": f"unix:path={home}/no-bus", **own, **more}


def run(command: Command, env: dict[str, str], stderr: int | None = None) -> bytes:
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=stderr, check=True).stdout


def settle() -> None:
    """Files written in the last two seconds are read again on every call, which is not the usual case."""
    os.sync()
    time.sleep(2.1)


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def medians(runs: int, *works: Callable[[], float]) -> list[float]:
    """They take turns, so that a busy moment of the machine weighs on all alike."""
    return [statistics.median(column) for column in zip(*([work() for work in works] for _ in range(runs)))]


def timed(work: Callable[[], object]) -> Callable[[], float]:
    return lambda: seconds(work)


def megabytes(pid: int, field: str = "VmHWM") -> float:
    """The peak of resident memory; 0 for a process that has ended."""
    found = re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


class Session:
    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        self.pid, self.input, self.output, self.last_id = process.pid, process.stdin, process.stdout, 0
        self.request(
            "initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo={"name": "bench", "version": "0"}
        )
        self.send(method="notifications/initialized")

    def send(self, **message: object) -> None:
        self.input.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.input.flush()

    def request(self, method: str, **params: object) -> bytes:
        """The reply is left unparsed, so that Python's share is not measured."""
        self.last_id += 1
        self.send(id=self.last_id, method=method, params=params)
        reply = next(line for line in self.output if b'"method":"notifications/' not in line[:60])
        assert b'"result"' in reply[:60] and b'"isError":true' not in reply[-40:], reply[:500]
        return reply

    def call(self, tool: str, **arguments: object) -> bytes:
        return self.request("tools/call", name=tool, arguments=arguments)


def data(reply: bytes) -> Any:
    return json.loads(reply)["result"]["structuredContent"]


@contextmanager
def serving(command: Command, env: dict[str, str]) -> Iterator[Session]:
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, env=env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, bufsize=1 << 20
    ) as process:
        try:
            yield Session(process)
        finally:
            process.kill()


def from_spawn(command: Command, env: dict[str, str], ask: Callable[[Session], object]) -> tuple[float, float]:
    """Seconds until the answer, and megabytes at the peak."""
    began = time.perf_counter()
    with serving(command, env) as session:
        ask(session)
        return time.perf_counter() - began, megabytes(session.pid)


def shown(time_taken: float) -> str:
    return f"{time_taken:.1f} s" if time_taken >= 1 else f"{time_taken * 1000:.{int(time_taken < 0.1)}f} ms"


def row(work: str, ours: str, beside: str, result: str, target: str, is_met: bool) -> None:
    print(f"| {work} | {ours} | {beside} | {result} | {target}{'' if is_met else ': **missed**'} |", flush=True)


def faster(work: str, ours: float, peer: str, theirs: float, target: float | None) -> None:
    ratio = theirs / ours
    row(
        work,
        shown(ours),
        f"{peer}: {shown(theirs)}",
        f"{ratio:.1f}× faster",
        f"{target}×" if target else "",
        ratio >= (target or 0),
    )


def at_most(work: str, ours: float, floor: str, theirs: float, target: float | None) -> None:
    row(
        work,
        shown(ours),
        f"{floor}: {shown(theirs)}",
        f"{ours / theirs:.2f}× the time",
        f"at most {target}×" if target else "",
        target is None or ours / theirs <= target,
    )


def memory(work: str, ours: float, beside: str, target: float) -> None:
    row(work, f"{ours:.0f} MB", beside, "", f"at most {target} MB", ours <= target)
