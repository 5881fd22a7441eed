"""Runs the Google or Graph stand-in for the benchmark, with five calendars and a delay before each answer.

Usage: KIND SECONDS HOME [OPEN_TASKS FINISHED_TASKS]. It writes a config into HOME and prints a line. For each line of
input it prints the number of requests since the last.
"""

import json
import sys
import threading
import time
from pathlib import Path

from peers.providers import seed, source
from stand_ins.google import Google
from stand_ins.graph import Graph

kind, delay, home = sys.argv[1], float(sys.argv[2]), Path(sys.argv[3])
thread = threading.local()


def late(request, serve):
    # The parts of a batch come by here too, but travel together.
    if getattr(thread, "is_in_a_request", False):
        return serve(request)
    thread.is_in_a_request = True
    began, response = time.monotonic(), serve(request)
    thread.is_in_a_request = False
    time.sleep(max(0, began + delay - time.monotonic()))
    return response


with (Google if kind == "google" else Graph)() as server:
    server.kind, server.ragged_pages = kind, False
    for index, calendar in enumerate(server.have_calendars(5)):
        seed(server, calendar=calendar, title=f"weekly{index}", day="2026-01-05", until="2027-02-22")
        seed(server, calendar=calendar, title=f"single{index}", day=f"2026-03-1{index}")
    for count, state in zip(sys.argv[4:], [{}, {"status": "completed"}]):
        for number in range(int(count)):
            server.seed_task({"title": f"Task {number}"} | state)
    (home / "tokens").write_text(json.dumps({"refresh_token": "refresh-0", "client_secret": server.client_secret}))
    (home / "config.toml").write_text(source(server, "work", "tokens"))
    server.on("", late, times=-1)
    print(flush=True)
    for _ in sys.stdin:
        print(len(server.requests), flush=True)
        server.forget_requests()
