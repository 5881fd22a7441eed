"""100,000 mixed calls in one process, whose memory and descriptors have to stay flat."""

import json
import os
import random
from pathlib import Path

from . import data
from .measure import OURS, Session, environment, megabytes, row, serving
from .measure import data as result_of

CALLS, WARM_UP = 100_000, 10_000


def one_round(session: Session, rng: random.Random) -> None:
    day = f"2027-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
    for event in result_of(session.call("list_events", start_date=day, days=rng.randint(1, 31)))["events"][:2]:
        session.call("get_event", id=event["id"])
    session.call("search_events", query=rng.choice(data.WORDS))
    session.call("find_free_time", start_date=day, duration_minutes=30)
    session.call("list_calendars")
    session.request("resources/read", uri="calendar://today")
    session.last_id += 1
    session.send(id=session.last_id, method="tools/call", params={"name": "get_event", "arguments": {"id": day}})
    assert json.loads(session.output.readline())["result"]["isError"]
    if rng.random() < 0.2:
        made = result_of(session.call("create_event", title="Soak", start=f"{day}T07:00"))
        changed = result_of(session.call("update_event", id=made["id"], location="Here"))
        session.call("undo", change=changed["change"])
        session.call("delete_event", id=made["id"])
        session.call("list_changes", limit=5)


def soak(home: Path) -> None:
    folder, rng = data.write_folder(home / "bench", data.events(200)), random.Random(data.SEED)
    with serving([OURS, "--source", folder], environment(home)) as session:

        def after(calls: int) -> tuple[float, int]:
            while session.last_id < calls:
                one_round(session, rng)
            return megabytes(session.pid, "VmRSS"), len(os.listdir(f"/proc/{session.pid}/fd"))

        early, late = after(WARM_UP), after(CALLS)
    first, last = (f"{resident:.0f} MB, {descriptors} descriptors" for resident, descriptors in (early, late))
    is_flat = late[0] <= early[0] * 1.25 and late[1] <= early[1]
    row(f"{CALLS:,} mixed calls", last, f"after {WARM_UP:,}: {first}", "", "flat", is_flat)
