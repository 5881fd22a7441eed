// What the form shows of a series is what is saved.

import assert from "node:assert/strict";
import { inChromium } from "./browsers.js";

const [ALL, LATER] = ["All events", "This and following"].map((scope) => ({ "Apply to": scope }));
const THURSDAY = { Start: "2026-10-22" };

/** A series from a Wednesday, what is changed in its occurrence on the 21st, the rule shown, and its next days. */
const CASES = [
  ["07 FREQ=WEEKLY", { Repeats: "Monthly", ...ALL }, "Monthly", "10-21 11-21"],
  ["14 FREQ=WEEKLY", { Interval: "2", ...ALL }, "Every 2 weeks", "10-14 10-28 11-11 11-25"],
  ["21 FREQ=MONTHLY;BYDAY=3WE", { ...THURSDAY, ...ALL }, "Monthly · 4th Thursday", "10-22 11-26"],
  ["19 FREQ=WEEKLY;BYDAY=MO,WE;COUNT=3", { ...THURSDAY, ...ALL }, /Tuesday, Thursday/, "10-20 10-22 10-27"],
  ["21 FREQ=WEEKLY;UNTIL=20261028", { ...THURSDAY, ...ALL }, /29 Oct/, "10-22 10-29"],
  ["14 FREQ=WEEKLY;BYDAY=WE", { ...THURSDAY, Interval: "3", ...LATER }, /Thursday/, "10-14 10-22 11-12"],
  ["14 FREQ=WEEKLY;BYDAY=WE", { Interval: "3", ...THURSDAY, ...LATER }, /Thursday/, "10-14 10-22 11-12"],
];

async function daysOf(stage, query) {
  const range = { start_date: "2026-10-01", end_date: "2026-11-30" };
  const { events } = await stage.call("search_events", { query, expand: true, ...range });
  return events.map(({ start }) => start.slice(5, 10)).join(" ");
}

inChromium("a series gets the rule that its form shows", async (stage) => {
  const { view, button, fill } = await stage.openAlone();
  for (const [index, [series, edits, shown, days]] of CASES.entries()) {
    const [[day, recurrence], title] = [series.split(" "), `Choir${index}`];
    await stage.add([{ title, start: `2026-10-${day}T${10 + index}:00`, recurrence }]);
    await button("Today").click();
    await view.locator(`[data-day="2026-10-21"] [title^="${title}"]`).click();
    await button("Edit").click();
    await fill(edits);
    await view.locator('[data-key="rule"]').getByText(shown).waitFor();
    await button("Save").click();
    if (edits.Interval === "2") await view.getByText("Only those that the new rule lacks").waitFor();
    if (!/Tuesday|Oct/.test(shown)) await button("Go ahead").click();
    await view.getByRole("dialog").waitFor({ state: "detached" });
    assert.equal(await daysOf(stage, title), days, series);
  }
});

inChromium("weekdays are those of the event's own zone, and say so", async (stage) => {
  await stage.add([{ title: "Call", start: "2026-10-21T19:00", time_zone: "America/Los_Angeles" }]);
  const { view, button, fill, chip } = await stage.openAlone();
  await chip("Call").click();
  await button("Edit").click();
  await fill({ Repeats: "Weekly", Fri: true, Ends: "After a number of times" });
  await view.getByText(/Wednesday, Friday.*America\/Los_Angeles/).waitFor();
  await button("Save").click();
  await view.getByRole("dialog").waitFor({ state: "detached" });
  assert.match(await daysOf(stage, "Call"), /^10-22 10-24 10-29/);
});

inChromium("an edit follows an event that was moved elsewhere, and shows what it would overwrite", async (stage) => {
  await stage.add([{ title: "Tennis", start: "2026-10-21T19:00", reminders: [5] }]);
  const { page, view, button, fill, chip, card } = await stage.openAlone();
  await chip("Tennis").click();
  await button("Edit").click();
  await fill({ "End time": "21:00", Notes: "Mine", "Add a reminder": "1 hr before" });
  await page.keyboard.press("Escape");
  const [{ id }] = await stage.find("Tennis");
  await stage.call("update_event", { id, move_to_date: "2026-10-23", notes: "Theirs", reminders: [15] });
  await button("Save").click();
  await view.getByRole("dialog").getByText("Theirs").waitFor();
  await button("Save").click();
  await card("Saved").waitFor();
  assert.deepEqual(await stage.timesOf("Tennis"), ["23T19:00-21:00"]);
  assert.deepEqual((await stage.inFull("Tennis")).reminders.sort(), [15, 60]);
});
