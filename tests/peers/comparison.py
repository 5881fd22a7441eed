"""Whether told effects account exactly for the difference between two states of the calendars.

The states are read with icalendar and recurring_ical_events alone. One difference can be told truthfully in several
ways: a daily series that shifts by a day is "ten move" or "one goes, one appears". So this looks for a way to share out
all occurrences: each one stays as it is, or belongs to one entry, and each entry gets just what it claims.
"""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

import icalendar
import recurring_ical_events
from dateutil.rrule import rrulestr

ZONE = ZoneInfo("Europe/Berlin")
NOW = datetime(2026, 3, 11, 12, 7, tzinfo=ZONE)
# Only endless series reach TAIL. They are compared up to HORIZON, and read further, since a shift can cross it.
TAIL, HORIZON, READ_UNTIL = date(2026, 10, 1), date(2026, 11, 1), date(2026, 12, 1)

TIMES = {"start", "end"}
OF_THE_SERIES = {"recurrence", "skipped_dates"}
EVENT_SIDE, TASK_SIDE = ("title", "start", "end", "all_day", "location", "calendar"), ("title", "due", "calendar")
PRIORITIES = [None, *["high"] * 4, "medium", *["low"] * 4]


class Untrue(AssertionError):
    pass


def require(condition, complaint):
    if not condition:
        raise Untrue(complaint)


def local(when):
    return when.astimezone(ZONE) if isinstance(when, datetime) else datetime.combine(when, time(), ZONE)


def plain(value):
    if isinstance(value, frozenset):
        return ", ".join(sorted(map(str, value)))
    return local(value).isoformat() if isinstance(value, datetime) else str(value)


def meaning(name, told):
    """A told value in the form that `read` gives it, whatever its wording."""
    if not told or (name, told) in {("all_day", "false"), ("done", "false"), ("status", "confirmed")}:
        return None
    match name:
        case "start" | "end" | "due":
            return (datetime if "T" in told else date).fromisoformat(told)
        case "all_day" | "done":
            return told in (True, "true", "yes") or told
        case "reminders":
            return frozenset(map(int, re.findall(r"-?\d+", str(told))))
        case "attendees":
            return frozenset(re.findall(r"[\w.]+@[\w.]+", str(told)))
        case "skipped_dates":
            return frozenset(map(date.fromisoformat, re.findall(r"\d{4}-\d\d-\d\d", str(told))))
        case "recurrence":
            return frozenset(icalendar.vRecur.from_ical(told).to_ical().decode().split(";"))
    return told


@dataclass(eq=False)
class Occurrence:
    """Or a task. Empty fields are left out of `values` and `series`."""

    uid: str
    values: dict
    series: dict

    def __post_init__(self):
        self.values = {name: value for name, value in self.values.items() if value}
        self.key = frozenset(self.values.items())
        self.begins = local(self.values.get("start", NOW))
        self.day = self.begins.date()

    def get(self, name):
        return (self.series if name in OF_THE_SERIES else self.values).get(name)

    def __repr__(self):
        return " | ".join(f"{name}={plain(value)}" for name, value in self.values.items())


def listed(component, name):
    found = component.get(name, [])
    return found if isinstance(found, list) else [found]


def common_values(component, calendar):
    texts = {"title": "SUMMARY", "location": "LOCATION", "notes": "DESCRIPTION", "url": "URL"}
    return {name: str(component.get(key, "")) for name, key in texts.items()} | {
        "calendar": calendar,
        "reminders": frozenset(-alarm["TRIGGER"].dt // timedelta(minutes=1) for alarm in component.walk("VALARM")),
        "attendees": frozenset(person.email for person in component.attendees),
    }


def event_values(event, calendar):
    all_day = not isinstance(event.start, datetime)
    return common_values(event, calendar) | {
        "start": event.start,
        "end": event.end - timedelta(days=all_day),
        "all_day": all_day,
        "time_zone": None if all_day else str(event.start.tzinfo),
        "status": meaning("status", event.get("STATUS", "").lower()),
        "availability": "free" if event.get("TRANSP") == "TRANSPARENT" else "busy",
    }


def task_values(task, calendar):
    return common_values(task, calendar) | {
        "due": task.decoded("DUE", None),
        "done": task.get("STATUS") == "COMPLETED",
        "priority": PRIORITIES[task.get("PRIORITY", 0)],
    }


def is_in_rule(when, rule, start):
    if not isinstance(start, datetime):
        when, start = (datetime.combine(each, time()) for each in (when, start))
    return when in rrulestr(rule, dtstart=start)


def series_values(component):
    rule = component["RRULE"].to_ical().decode() if "RRULE" in component else None
    excluded = [each.dt for line in listed(component, "EXDATE") for each in line.dts] if rule else []
    # An EXDATE that a new rule no longer reaches skips nothing.
    skipped = frozenset(local(each).date() for each in excluded if is_in_rule(each, rule, component.start))
    return {"recurrence": meaning("recurrence", rule), "skipped_dates": skipped or None}


@lru_cache(maxsize=256)
def expand(calendar, document):
    parsed = icalendar.Calendar.from_ical(document)
    series = {each["UID"]: series_values(each) for each in parsed.walk("VEVENT") if "RECURRENCE-ID" not in each}
    found = [Occurrence(task["UID"], task_values(task, calendar), series_values(task)) for task in parsed.walk("VTODO")]
    for event in recurring_ical_events.of(parsed).between(date(2025, 1, 1), READ_UNTIL):
        if event.get("STATUS") != "CANCELLED":
            found.append(Occurrence(event["UID"], event_values(event, calendar), series.get(event["UID"], {})))
    return found


def read(documents):
    """All that is in these pairs of a calendar's name and iCalendar text."""
    # Copies, so that an occurrence which stays is still one thing before and another after.
    found = [Occurrence(each.uid, each.values, each.series) for pair in documents for each in expand(*pair)]
    return sorted(found, key=lambda each: (each.begins, repr(each)))


def difference(before, after):
    """Lines for a person to read."""
    lines = []
    for sign, these, those in (("-", before, after), ("+", after, before)):
        spare = Counter(each.key for each in those)
        for each in these:
            spare[each.key] -= 1
            if spare[each.key] < 0 and each.day < HORIZON:
                lines.append(f"{sign} {each}")
    return lines


class Reach(NamedTuple):
    occurrences: int | str = 1
    recurrence: frozenset | None = None
    first_date: str | None = None
    last_date: str | None = None
    includes_past: bool | None = None


@dataclass(frozen=True)
class Effect:
    """An entry in a normal form, which is equal wherever the same thing is told."""

    before: tuple | None
    after: tuple | None
    changed: frozenset
    reach: Reach | None
    told: dict = field(compare=False)

    def __repr__(self):
        return repr(self.told)


def effect(entry):
    def side(told):
        names = EVENT_SIDE if told and "start" in told else TASK_SIDE
        return told and tuple((name, meaning(name, told.get(name))) for name in names)

    before, after, reach = side(entry.get("before")), side(entry.get("after")), None
    require(before or after, f"an entry has neither side: {entry}")
    changed = frozenset(
        (each["field"], meaning(each["field"], each.get("before")), meaning(each["field"], each.get("after")))
        for each in (entry.get("changed", []) if before and after else [])
    )
    # A task is one thing, even if it repeats.
    if "occurrences" in entry and "start" in dict(before or after):
        rule, past = meaning("recurrence", entry.get("recurrence")), entry.get("includes_past", False)
        reach = Reach(entry["occurrences"], rule, entry.get("first_date"), entry.get("last_date"), past)
    return Effect(before, after, changed, reach, entry)


def effects(entries):
    return [effect(each) for each in entries if not each.get("unchanged") and not each.get("duplicate")]


class Share(NamedTuple):
    """One way to explain an occurrence, or a pair of them. Without a claim, it stays as it is."""

    claim: "Claim | None"
    old: Occurrence | None
    new: Occurrence | None

    @property
    def counted(self):
        return self.old or self.new

    @property
    def sides(self):
        return [each for each in (self.old, self.new) if each]


def differing(old, new):
    return {name for name, _ in old.key ^ new.key}


def shifts(old, new):
    """On the clock of the event's own zone, and on the user's."""
    clocks = (lambda when: when if isinstance(when, datetime) else local(when), local)
    return [
        [clock(new.get(name)).replace(tzinfo=None) - clock(old.get(name)).replace(tzinfo=None) for name in TIMES]
        for clock in clocks
    ]


class Claim:
    """What one entry asks of the two states."""

    def __init__(self, effect, before, after):
        self.effect, self.reach = effect, effect.reach or Reach()
        self.fields = {name for name, _, _ in effect.changed} - OF_THE_SERIES
        olds, news = self.shown("before", before), self.shown("after", after)
        self.representatives = [Share(self, old, new) for old in olds for new in news]
        self.is_about_the_series = bool(effect.changed and not self.fields and not effect.reach)
        if effect.before and effect.after:
            require(effect.changed, f"an entry with both sides names no change: {effect}")
            for name, old, new in effect.changed:
                require(old != new, f"{name} is told as changed to what it was: {effect}")
                if name in OF_THE_SERIES:
                    self.check_series(name, old, olds, news, before)
                    self.check_series(name, new, news, olds, after)
        if self.is_about_the_series:
            return
        if effect.before and effect.after:
            really = [differing(each.old, each.new) for each in self.representatives]
            require(self.fields in really, f"the fields that changed are {sorted(really[0])}: {effect}")
            self.representatives = [each for each, names in zip(self.representatives, really) if names == self.fields]
        self.shares = [each for each in self.candidates(before, after) if self.is_in_reach(each)]

    def shown(self, side, state):
        """The occurrences that fit all that the entry says of this side."""
        if not getattr(self.effect, side):
            return [None]
        told = self.effect.told
        said = list(getattr(self.effect, side))
        said += [(name, told[side][name]) for name in ("notes", "url", "priority", "done") if name in told[side]]
        named = [each for each in told.get("changed", []) if each["field"] not in OF_THE_SERIES]
        said += [(each["field"], meaning(each["field"], each.get(side))) for each in named]
        found = [each for each in state if all(each.get(name) == value for name, value in said)]
        require(found, f"nothing is like this entry's `{side}`: {self.effect}")
        return found

    def check_series(self, name, value, shown, opposite, state):
        # A split leaves two series, and the entry can speak of either.
        uids = {each.uid for each in shown + opposite}
        real = {each.get(name) for each in state if each.uid in uids}
        require(value in real, f"the series' {name} is one of {[*map(plain, real)]}, not {plain(value)}: {self.effect}")

    def candidates(self, before, after):
        if not self.effect.reach:
            return self.representatives
        if not self.effect.before:
            alike = (new for new in after if any(differing(new, each.new) <= TIMES for each in self.representatives))
            return [Share(self, None, new) for new in alike]
        olds = [old for old in before if any(old.uid == each.old.uid for each in self.representatives)]
        if not self.effect.after:
            return [Share(self, old, None) for old in olds]
        values = [(name, new) for name, _, new in self.effect.changed if name in self.fields - TIMES]
        news = [new for new in after if all(new.get(name) == value for name, value in values)]
        shift = shifts(self.representatives[0].old, self.representatives[0].new)
        return [
            Share(self, old, new)
            for old in olds
            for new in news
            if differing(old, new) == self.fields and any(a == b for a, b in zip(shifts(old, new), shift))
        ]

    def is_in_reach(self, share):
        day, reach = share.counted.day.isoformat(), self.reach
        if reach.includes_past is False and share.counted.begins < NOW:
            return False
        return (reach.first_date or day) <= day <= (reach.last_date or day)

    def unmet(self, shares):
        """What is false of the entry even if it gets all of these. Fewer can only make more false."""
        reach, days = self.reach, {each.counted.day.isoformat() for each in shares}
        if not any(each in self.representatives for each in shares):
            return "the representative"
        if not self.effect.reach:
            return None
        if reach.occurrences == "endless":
            if reach.last_date or max(days) < TAIL.isoformat():
                return "endless"
        elif len(shares) < reach.occurrences:
            return "occurrences"
        elif reach.last_date not in days or reach.last_date >= TAIL.isoformat():
            return "last_date"
        sides = [side for each in shares for side in each.sides]
        if reach.first_date not in days:
            return "first_date"
        if reach.includes_past and not any(side.begins < NOW for side in sides):
            return "includes_past"
        if not reach.recurrence or all(side.get("recurrence") != reach.recurrence for side in sides):
            return "recurrence"
        return None


def identities(occurrence):
    """What shares one of these with something on the other side has neither gone nor appeared."""
    return {occurrence.key} if occurrence.get("recurrence") else {occurrence.key, occurrence.uid}


def still_possible(shares, taken):
    used = {side for each in taken for side in each.sides}
    counts = Counter(each.claim for each in taken if each.claim)
    full = {claim for claim, count in counts.items() if count == claim.reach.occurrences}
    gone = {key for each in taken if not each.new for key in identities(each.old)}
    come = {key for each in taken if not each.old for key in identities(each.new)}
    return [
        each
        for each in shares
        if each.old not in used
        and each.new not in used
        and each.claim not in full
        and (each.new or come.isdisjoint(identities(each.old)))
        and (each.old or gone.isdisjoint(identities(each.new)))
    ]


def share_out(claims, open_, shares, taken):
    """An exact cover, by backtracking. Returns None, or why the attempt that got furthest failed."""
    while True:
        for claim in claims:
            if wrong := claim.unmet([each for each in taken + shares if each.claim is claim]):
                return len(taken), f"{wrong} cannot be right: {claim.effect}"
        if not open_:
            break
        ways = defaultdict(list)
        for share in shares:
            ways[share.old].append(share)
            ways[share.new].append(share)
        hardest = min(open_, key=lambda each: len(ways[each]))
        if not ways[hardest]:
            return len(taken), f"no entry is left to account for {hardest}"
        if len(ways[hardest]) > 1:
            failures = []
            for way in ways[hardest]:
                rest = [each for each in open_ if each not in way.sides]
                failures.append(share_out(claims, rest, still_possible(shares, [*taken, way]), [*taken, way]))
                if not failures[-1]:
                    return None
            return max(failures)
        (way,) = ways[hardest]
        taken, open_ = [*taken, way], [each for each in open_ if each not in way.sides]
        shares = still_possible(shares, taken)
    return share_out(claims, [], [], taken) if shares else None


def check(told, before, after):
    """Raises `Untrue` unless these effects are just what happened."""
    claims = [claim for claim in (Claim(each, before, after) for each in told) if not claim.is_about_the_series]
    shares = [share for claim in claims for share in claim.shares]
    claimed = {side.key for share in shares for side in share.sides}
    # What no entry can mean needs no search, and would only multiply the ways to fail.
    spare, settled = defaultdict(list), set()
    for new in after:
        spare[new.key].append(new)
    for old in before:
        if old.key in claimed:
            shares += [Share(None, old, new) for new in spare[old.key]]
        elif spare[old.key]:
            settled |= {old, spare[old.key].pop()}
    open_ = [each for each in before + after if each.day < HORIZON and each not in settled]
    if failure := share_out(claims, open_, shares, []):
        raise Untrue(failure[1])
