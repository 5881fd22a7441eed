"""Accounts that are far away."""

import json
import tempfile
from pathlib import Path

from . import data, measure, peers
from .data import SMALL
from .measure import OURS, Session, environment, from_spawn, medians, row, seconds, serving, shown

DELAY, BITS_PER_SECOND = 0.1, 10e6


def trips(work: str, taken: float, target: int) -> None:
    count = taken / DELAY
    row(
        work,
        shown(taken),
        f"a round trip: {shown(DELAY)}",
        f"{count:.1f} round trips",
        f"at most {target}",
        count <= target,
    )


def caldav(home: Path) -> None:
    events = data.events(SMALL)
    with peers.stand_in("serve_cyrus") as cyrus, peers.stand_in("keychain", str(home)) as keychain:
        url, user, password = (json.loads(cyrus.greeting)[key] for key in ("direct_url", "user", "password"))

        def put(event: data.Event) -> None:
            cyrus.ask("put", f"{event.uid}.ics", data.document([event]))

        for event in events:
            put(event)
        with peers.stand_in("serve_distant", url, str(DELAY), str(BITS_PER_SECOND)) as link:
            source = f"type = 'caldav'\nurl = '{link.greeting}'\nusername = '{user}'\npassword_env = 'PASSWORD'"
            (home / "config.toml").write_text(f"[[source]]\nname = 'dav'\n{source}\n")
            env, sizes = environment(home, PASSWORD=password, DBUS_SESSION_BUS_ADDRESS=keychain.greeting), []

            def month() -> float:
                replies = list[bytes]()

                def ask(session: Session) -> None:
                    replies.append(session.call("list_events", start_date="2027-03-01", days=31, limit=1000))

                taken = from_spawn([OURS], env, ask)[0]
                assert data.listed(measure.data(replies[0])) == data.month(events)
                sizes.append(int(link.ask()))
                return taken

            def after_a_change() -> float:
                events[0].title += "!"
                put(events[0])
                return month()

            first = month()
            trips("the month from 5,000 events on distant Cyrus, new process", medians(7, month)[0], 3)
            share = sizes[-1] / sizes[0]
            beside = f"without a copy: {sizes[0] / 1e6:.1f} MB in {shown(first)}"
            row("its bytes", f"{sizes[-1] / 1e3:.1f} KB", beside, f"{share:.2%}", "at most 5%", share <= 0.05)
            trips("the same, after a change elsewhere", medians(7, after_a_change)[0], 3)


def provider(home: Path, kind: str, name: str) -> None:
    def once() -> list[float]:
        own = Path(tempfile.mkdtemp(dir=home))
        env = environment(own, CALENDAR_MCP_NOW="2026-03-01T00:00:00Z")
        with peers.stand_in("serve_provider", kind, str(DELAY), str(own)), serving([OURS], env) as session:
            replies = list[bytes]()
            month = seconds(lambda: replies.append(session.call("list_events", start_date="2026-03-01", days=31)))
            events = measure.data(replies[0])["events"]
            assert len(events) == 30
            edit = seconds(
                lambda: session.call("update_event", id=events[0]["id"], scope="this", start="2026-03-02T09:30")
            )
            search = seconds(lambda: replies.append(session.call("search_events", query="weekly")))
            assert measure.data(replies[1])["total"] == 5
        return [month, edit, search]

    works = [("the first month", 4), ("an edit of one occurrence", 7), ("a search", 4)]
    for (work, target), times in zip(works, zip(*(once() for _ in range(3)))):
        trips(f"{name}: {work}", sorted(times)[1], target)


def deleting_tasks(home: Path, kind: str, name: str) -> None:
    own = Path(tempfile.mkdtemp(dir=home))
    with (
        peers.stand_in("serve_provider", kind, "0", str(own), "8", "2000") as server,
        serving([OURS], environment(own)) as session,
    ):
        changes = [{"id": task["id"], "delete": True} for task in measure.data(session.call("list_tasks"))["tasks"]]
        server.ask()
        session.call("change_tasks", changes=changes)
        count = int(server.ask())
        assert len(changes) == 8 and measure.data(session.call("list_tasks"))["total"] == 0
    row(f"{name}: deleting 8 tasks beside 2,000 finished", f"{count} requests", "", "", "at most 20", count <= 20)


def accounts(home: Path) -> None:
    caldav(Path(tempfile.mkdtemp(dir=home)))
    for kind, name in (("google", "Google"), ("microsoft", "Microsoft")):
        provider(home, kind, name)
        deleting_tasks(home, kind, name)
