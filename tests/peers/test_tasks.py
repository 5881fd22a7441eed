"""Tasks against todoman, and what is particular to servers and providers."""

import json
import sys
from pathlib import Path

import pytest

from peers.helpers import ics, local_source, stop_clock, titles
from peers.providers import add_source, only_google, only_microsoft, seed


def tasks(tools, **arguments):
    return tools.call("list_tasks", details=True, **arguments)["tasks"]


def task(tools, title):
    (only,) = [each for each in tasks(tools, status="all") if each["title"] == title]
    return only


def change(tools, title, allow_loss=False, **fields):
    return tools.call("change_tasks", changes=[{"id": task(tools, title)["id"], **fields}], allow_loss=allow_loss)


def todoman(home, *arguments):
    config = home.path / "todoman.py"
    config.write_text(
        f"path = '{home.calendar.parent}/*'\ndefault_list = 'Personal'\ncache_path = '{home.path}/todoman.db'\n"
        "date_format = '%Y-%m-%d'\ntime_format = '%H:%M'\ndefault_due = 0\n"
    )
    done = home.run(Path(sys.executable).with_name("todo"), "--config", config, "--porcelain", *arguments)
    assert done.stderr == ""
    return done.stdout


def in_todoman(home, status="NEEDS-ACTION"):
    return {each["summary"]: each for each in json.loads(todoman(home, "list", "--status", status))}


def test_todoman_reads_what_we_write(home):
    odd = '会議 "a";b,c'
    new = [
        {"title": odd, "due": "2036-03-03T15:00", "priority": "high", "notes": "a\nb"},
        {"title": "Bins", "due": "2036-03-24T07:00", "recurrence": "FREQ=WEEKLY"},
        {"title": "Once"},
    ]
    home.call("create_tasks", tasks=new)
    for title in ("Bins", "Once"):
        change(home, title, done=True)
    shown = in_todoman(home)
    assert (shown[odd]["priority"], shown[odd]["description"], shown[odd]["due"]) == (1, "a\nb", 2088165600)
    # March 31 at 07:00, after the clocks have changed.
    assert (shown.keys(), shown["Bins"]["due"]) == ({odd, "Bins"}, 2090552400)
    assert in_todoman(home, "COMPLETED").keys() == {"Once"}


def test_we_read_what_todoman_writes(home):
    home.call("create_tasks", tasks=[{"title": "Bins", "due": "2036-03-24T07:00", "recurrence": "FREQ=WEEKLY"}])
    # In this mode todoman takes numbers: March 5 at 18:30, and the lowest priority.
    todoman(home, "new", "--due", "2088351000", "--priority", "9", "Call")
    todoman(home, "done", str(in_todoman(home)["Bins"]["id"]))
    opened = [(each["title"], each["due"], each.get("priority"), each.get("repeats")) for each in tasks(home)]
    assert opened == [
        ("Call", "2036-03-05T18:30:00+01:00", "low", None),
        ("Bins", "2036-03-31T07:00:00+02:00", None, True),
    ]
    assert [each["due"] for each in tasks(home, status="done")] == ["2036-03-24T07:00:00+01:00"]
    home.call("change_tasks", changes=[{"id": tasks(home)[1]["id"], "done": True}])
    assert in_todoman(home)["Bins"]["due"] == 2090552400 + 7 * 86400


def todo(uid, more=""):
    return f"BEGIN:VTODO\nUID:{uid}\nDTSTAMP:20260101T000000Z\nSUMMARY:{uid}\n{more}\nEND:VTODO\n"


def test_a_shared_task_on_a_scheduling_server_takes_consent(home, cyrus):
    people = "ORGANIZER:mailto:me@example.org\nATTENDEE:mailto:design@example.org"
    (home.path / "a.ics").write_text(ics(todo("Shared", people), todo("Own")))
    assert "design@example.org" in home.run(home.binary, "import", "a.ics", status=1).stderr
    home.run(home.binary, "import", "a.ics", "--notify")
    change(home, "Own", done=True)
    finishing = [{"id": task(home, "Shared")["id"], "done": True}]
    assert "design@example.org" in home.error("change_tasks", changes=finishing)
    home.call("change_tasks", changes=finishing, notify=True)
    assert home.run(home.binary, "export").stdout.count("STATUS:COMPLETED") == 2


def test_a_sign_in_without_tasks_keeps_its_events_and_says_how_to_add_them(home, provider):
    provider.drop_task_scopes()
    seed(provider)
    assert titles(home) == ["a"]
    for tool in ("get_today_schedule", "list_calendars"):
        assert "warnings" not in home.call(tool)
    assert "account login NAME --allow tasks" in home.error("list_tasks")
    assert "--allow tasks" in home.error("create_tasks", tasks=[{"title": "Rent"}])


def test_a_rule_for_a_task_list_hides_it_and_is_no_stray(home, provider):
    provider.seed_task({"title": "Secret"}, provider.add_task_list("Gifts"))
    add_source(home, "[access]\nGifts = 'hidden'")
    assert (titles(home), titles(home), tasks(home)) == ([], [], [])
    assert "Secret" not in home.run(home.binary, "export").stdout


def test_an_import_names_its_losses_and_is_repeatable(home, provider):
    file = ics(todo("Child", "RELATED-TO:Trip"), todo("Trip", "DUE:20260302T233000Z\nLOCATION:Kyoto"))
    (home.path / "a.ics").write_text(file)
    refusal = home.run(home.binary, "import", "a.ics", status=1).stderr
    assert "a time of day" in refusal and "its place" in refusal
    assert "2 added" in home.run(home.binary, "import", "a.ics", "--allow-loss").stdout
    assert "0 added" in home.run(home.binary, "import", "a.ics").stdout
    trip, child = tasks(home)
    assert (trip["due"], child["parent"]) == ("2026-03-03", trip["id"])
    home.run(home.binary, "undo")
    assert tasks(home) == []


def test_undo_does_not_take_another_apps_subtask_with_it(home, provider):
    made = home.call("create_tasks", tasks=[{"title": "Trip"}])
    (id,) = provider.tasks[provider.default_task_list]
    if provider.kind == "google":
        provider.seed_task({"title": "Hotel"}, parent=id)
    else:
        provider.as_other_task_app("POST", f"tasks/{id}/checklistItems", {"displayName": "Hotel"})
    assert "gained subtasks" in home.error("undo", change=made["change"])
    assert len(tasks(home)) == 2


@only_google
def test_google_revives_a_deleted_task_with_what_it_does_not_show(home, provider):
    id = provider.seed_task({"title": "Rent", "due": "2026-03-02T00:00:00Z"}, repeats=True)
    home.call("undo", change=change(home, "Rent", delete=True)["change"])
    assert list(provider.tasks[provider.default_task_list]) == [id] and "deleted" not in provider.task(id)


@only_google
def test_a_project_without_the_tasks_api_is_told_so(home, provider):
    provider.is_tasks_api_enabled = False
    assert "Google Tasks API is not enabled" in home.error("list_tasks")
    assert "warnings" not in home.call("get_today_schedule")


@only_microsoft
@pytest.mark.parametrize(
    "writer",
    ["Line Islands Standard Time", "New Zealand Standard Time", "Pacific Standard Time", "Hawaiian Standard Time"],
)
def test_to_do_keeps_the_writers_day(home, provider, writer):
    provider.seed_task({"title": "Rent", "dueDateTime": {"dateTime": "2026-01-24T00:00:00", "timeZone": writer}})
    # Two zones that are a whole day apart share their midnights, and only the user's own tells.
    home.env["TZ"] = "Pacific/Kiritimati" if writer.startswith("Line") else "Europe/Berlin"
    assert task(home, "Rent")["due"] == "2026-01-24"


@only_microsoft
def test_to_do_is_given_the_users_zone_and_keeps_a_rule_that_it_would_not_take_back(home, provider):
    stop_clock(home)
    home.call("create_tasks", tasks=[{"title": "Bins", "due": "2026-03-02", "recurrence": "FREQ=WEEKLY"}])
    (stored,) = provider.tasks[provider.default_task_list].values()
    assert stored["dueDateTime"]["timeZone"] == "W. Europe Standard Time"
    provider.patches_undated_task_recurrence = False
    home.error("change_tasks", changes=[{"id": task(home, "Bins")["id"], "due": "2026-03-03"}])
    assert (task(home, "Bins")["due"], task(home, "Bins")["repeats"]) == ("2026-03-02", True)


@only_microsoft
@pytest.mark.parametrize("answers_with_completed_copy", [False, True])
def test_to_do_moves_a_repeating_task_on_by_itself(home, provider, answers_with_completed_copy):
    provider.answers_with_completed_copy = answers_with_completed_copy
    home.call("create_tasks", tasks=[{"title": "Bins", "due": "2036-03-03", "recurrence": "FREQ=WEEKLY"}])
    before = tasks(home, status="all")
    finished = change(home, "Bins", done=True)
    assert [request.json for request in provider.requests if request.method == "PATCH"] == [{"status": "completed"}]
    assert [each["due"] for each in finished["tasks"]] == [each["due"] for each in tasks(home)] == ["2036-03-10"]
    home.call("undo", change=finished["change"])
    assert tasks(home, status="all") == before


@only_microsoft
def test_a_list_that_to_do_leaves_out_of_its_listing_is_found(home, provider):
    provider.unlisted_task_lists = {provider.add_task_list("Garden")}
    provider.seed_task({"title": "Mow"}, *provider.unlisted_task_lists)
    assert [each["title"] for each in tasks(home)] == ["Mow"]


RENT = {"title": "Rent", "due": "2026-03-02T00:00:00Z"}


@only_google
@pytest.mark.parametrize("moves_subtasks_along", [True, False])
def test_google_moves_a_family_with_what_it_does_not_show(home, provider, moves_subtasks_along):
    provider.moves_subtasks_along, later = moves_subtasks_along, provider.add_task_list("Later")
    id = provider.seed_task(RENT, time="09:00")
    child = provider.seed_task({"title": "Transfer"}, parent=id)
    moved = change(home, "Rent", calendar="Later", notes="by Friday")
    assert (set(provider.tasks[later]), provider.task(child)["parent"]) == ({id, child}, id)
    home.call("undo", change=moved["change"])
    assert (provider.tasks[later], provider.task(child)["parent"], provider.task_times) == ({}, id, {id: "09:00"})


@only_google
def test_a_repeating_google_task_is_not_copied_in_place_of_a_move(home, provider):
    later, id = provider.add_task_list("Later"), provider.seed_task(RENT, repeats=True)
    assert "repeats" in home.error("change_tasks", changes=[{"id": task(home, "Rent")["id"], "calendar": "Later"}])
    assert (provider.tasks[later], provider.repeating_tasks) == ({}, {id})


@only_google
@pytest.mark.parametrize(
    ("fields", "lost"),
    [
        ({"due": "2026-03-03"}, "time of day"),
        ({"done": True}, "repetition"),
        ({"calendar": "local"}, "time of day and"),
    ],
)
def test_what_google_may_drop_unseen_takes_consent(home, provider, fields, lost):
    add_source(home, local_source(home))
    id = provider.seed_task(RENT, repeats=True, time="09:00")
    refusal = home.error("change_tasks", changes=[{"id": task(home, "Rent")["id"], **fields}])
    assert lost in refusal and "allow_loss" in refusal
    change(home, "Rent", notes="needs no consent")
    assert (provider.repeating_tasks, provider.task_times) == ({id}, {id: "09:00"})
    change(home, "Rent", allow_loss=True, **fields)


@only_google
def test_google_gets_subtasks_in_order_through_a_burst_that_exceeds_its_quota(home, provider):
    provider.task_writes_over_quota = range(3, 5)
    steps = ["Tickets", "Hotel", "Bags"]
    made = home.call("create_tasks", tasks=[{"title": "Trip"}, *({"title": each, "parent": "Trip"} for each in steps)])
    home.call("create_tasks", tasks=[{"title": "Cat", "parent": made["tasks"][0]["id"]}])
    subtasks = [each for each in provider.tasks[provider.default_task_list].values() if "parent" in each]
    assert [each["title"] for each in sorted(subtasks, key=lambda each: each["position"])] == [*steps, "Cat"]


def test_deleting_tasks_goes_through_the_finished_ones_once_at_most(home, provider):
    for number in range(308):
        provider.seed_task({"title": f"Task {number}"} | ({"status": "completed"} if number >= 8 else {}))
    changes = [{"id": each["id"], "delete": True} for each in tasks(home)]
    provider.forget_requests()
    home.call("change_tasks", changes=changes)
    pages = provider.count(r"GET .*(showCompleted=true|status(\+|%20)eq)")
    assert len(changes) == 8 and pages <= (8 if provider.kind == "google" else 0)
    assert tasks(home) == []
