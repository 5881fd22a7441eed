// The model's writes in a chat, and the person's own.

import assert from "node:assert/strict";
import { eventually, inEachBrowser } from "./browsers.js";
import { crowdedMonth } from "./crowded.js";

const WEEK = { start_date: "2026-10-19", days: 7 };
const TENNIS = { title: "Tennis", start: "2026-10-24T09:00" };

inEachBrowser("a write's card shows before, after and conflicts, and undoes it", async (stage) => {
  await stage.add([TENNIS]);
  const [{ id }] = await stage.find("Tennis");
  const given = { id, start: "2026-10-22T15:30", reminders: [10] };
  const { page, card, button, picture, focused } = await stage.open("update_event", given, { width: 375 });
  const text = await card("Saved").innerText();
  assert.match(text, /Before\s+Tennis.*24 Oct.*9:00–10:00.*\s+After\s+Tennis.*22 Oct.*15:30–16:30/);
  assert.match(text, /10 mins? before\s+Conflicts with\s+Quarterly review/);
  await picture("card");
  await button("Undo").click();
  await card("Undone").getByText("Tennis").first().waitFor();
  await eventually(focused, "Undone");
  assert.deepEqual(await stage.timesOf("Tennis"), ["24T09:00-10:00"]);
  await eventually(async () => /undo: .*Tennis/s.test(await page.evaluate(() => window.modelContext)), true);
});

inEachBrowser("a preview stands on the grid, and writes nothing", async (stage) => {
  await stage.add([...crowdedMonth(), TENNIS]);
  const changes = [{ id: (await stage.find("Tennis"))[0].id, start: "2026-10-21T14:00" }];
  const { view, picture } = await stage.open("change_events", { changes, preview: true });
  await view.locator('[data-day="2026-10-21"] .coming', { hasText: "Tennis" }).waitFor();
  await view.locator('[data-day="2026-10-24"] .going', { hasText: "Tennis" }).waitFor();
  await view.locator(".block", { hasText: "Lunch" }).first().waitFor();
  await picture("preview");
  assert.deepEqual(await stage.timesOf("Tennis"), ["24T09:00-10:00"]);
});

inEachBrowser("a plan stands on the grid, with what does not fit", async (stage) => {
  const items = [
    { title: "Essay", minutes: 90, not_before: "2026-10-22" },
    { title: "Novel", minutes: 900 },
  ];
  const given = { items, end_date: "2026-10-23", calendar: "Home", preview: true };
  const { view, picture } = await stage.open("plan_time", given);
  await view.locator('[data-day="2026-10-22"] .coming', { hasText: "Essay" }).waitFor();
  await view.locator(".card.preview", { hasText: /Novel.*longest free stretch/s }).waitFor();
  await picture("plan");
  assert.deepEqual(await stage.find("Essay"), []);
});

inEachBrowser("dragging moves and resizes, and asks which occurrences are meant", async (stage) => {
  await stage.add([TENNIS, { title: "Yoga", start: "2026-10-21T12:00", recurrence: "FREQ=WEEKLY" }]);
  const shown = await stage.open("list_events", WEEK, { maxHeight: 880 });
  await shown.drag('.block[title^="Tennis"]', -1, 1.5);
  await eventually(() => stage.timesOf("Tennis"), ["23T10:30-11:30"]);
  await shown.view.locator('[data-day="2026-10-23"] [title^="Tennis"]').waitFor();
  await shown.drag('.block[title^="Tennis"] .grip', 0, 0.5);
  await eventually(() => stage.timesOf("Tennis"), ["23T10:30-12:00"]);
  await shown.drag('.block[title^="Yoga"]', 0, -1);
  await shown.button("This event").waitFor();
  await shown.picture("scope");
  assert.deepEqual(await stage.timesOf("Yoga"), ["21T12:00-13:00", "28T12:00-13:00"]);
  await shown.button("This event").click();
  await eventually(() => stage.timesOf("Yoga"), ["21T11:00-12:00", "28T12:00-13:00"]);
});

inEachBrowser("the keyboard reschedules, books a slot and ticks a task", async (stage) => {
  await stage.add([TENNIS]);
  await stage.call("create_tasks", { tasks: [{ title: "Rent", due: "2026-10-19", calendar: "Home" }] });
  const { page, view, button, picture, fill, focused } = await stage.open("list_events", WEEK);
  await view.getByRole("button", { name: /^Tennis/ }).press("Enter");
  await button("Edit").press("Enter");
  await fill({ Start: "2026-10-25", "Start time": "16:00" });
  await page.keyboard.press("Enter");
  await eventually(() => stage.timesOf("Tennis"), ["25T16:00-17:00"]);
  await eventually(async () => /^Tennis.*16:00/.test(await focused()), true);
  await view.getByRole("checkbox", { name: "Rent" }).press("Space");
  await eventually(async () => (await stage.call("list_tasks", { status: "done" })).total, 1);
  await picture("ticked");

  const free = await stage.open("find_free_time", { start_date: "2026-10-22", days: 1, duration_minutes: 45 });
  await free.view.locator(".slot").last().press("Enter");
  await free.page.keyboard.type("Write the memo");
  await free.picture("booking");
  await free.page.keyboard.press("Enter");
  await eventually(() => stage.timesOf("memo"), ["22T17:00-17:45"]);
});

inEachBrowser("nothing is offered where access is read-only", async (stage) => {
  await stage.call("create_tasks", { tasks: [{ title: "Rent", due: "2026-10-21", calendar: "Home" }] });
  stage.configure("read_only = true");
  const { view } = await stage.open("list_events", WEEK);
  await view.getByRole("button", { name: /^Rent/ }).waitFor();
  await view.getByRole("button", { name: "Quarterly review" }).click();
  await view.getByRole("dialog").waitFor();
  assert.equal(await view.locator('.movable, input, .actions button, [data-key="new"]').count(), 0);
});

inEachBrowser("a resize fails if the event has been moved since it was shown", async (stage) => {
  await stage.add([TENNIS]);
  const { drag, card, view } = await stage.open("list_events", WEEK, { maxHeight: 880 });
  await stage.call("update_event", { id: (await stage.find("Tennis"))[0].id, start: "2026-10-23T06:00" });
  await drag('.block[title^="Tennis"] .grip', 0, 0.5);
  await card("Nothing was changed").getByText("It was changed elsewhere").waitFor();
  await view.locator('[data-day="2026-10-23"] [title^="Tennis"]').waitFor();
  assert.deepEqual(await stage.timesOf("Tennis"), ["23T06:00-07:00"]);
});

inEachBrowser("a reply that the host loses is not called unchanged, and trying again writes once", async (stage) => {
  await stage.call("create_tasks", {
    tasks: [{ title: "Bins", due: "2026-10-21", recurrence: "FREQ=WEEKLY", calendar: "Home" }],
  });
  let losses = 1;
  const afterwards = ({ name }) => name === "change_tasks" && losses-- > 0 && Promise.reject(new Error("timed out"));
  const { view, card, button } = await stage.open("list_tasks", {}, { afterwards });
  await view.getByRole("checkbox", { name: "Bins" }).click();
  await card("Not confirmed").getByText("It may have been saved").waitFor();
  await button("Try again").click();
  await card("Saved").waitFor();
  assert.deepEqual(
    (await stage.call("list_tasks", {})).tasks.map(({ due }) => due),
    ["2026-10-28"],
  );
});

inEachBrowser("a slot is booked at the time clicked, in a calendar that can invite", async (stage) => {
  const folder = stage.source;
  const cyrus = await stage.useCyrus("");
  stage.source += `\n[[source]]\nname = 'local'\n${folder}`;
  stage.configure("default_calendar = 'Home'\nallow_mail = true");
  const given = { start_date: "2026-10-28", days: 1, duration_minutes: 30, attendees: ["boss@example.org"] };
  const { page, view, button, card, boxes } = await stage.open("find_free_time", given, { maxHeight: 880 });
  const [[column], [hour], scale] = [
    await boxes(".column"),
    await boxes(".scale > div"),
    await view.locator(".column").getAttribute("data-top"),
  ];
  await page.mouse.click(column.left + column.width / 2, column.top + (15.6 - scale / 60) * hour.height);
  await page.keyboard.type("Budget talk");
  await page.keyboard.press("Enter");
  assert.match(
    await card("Make this change?").innerText(),
    /Will mail\s+boss@example.org.*Budget talk.*15:30–16:00 · First/s,
  );
  await button("Go ahead").click();
  await card("Saved").waitFor();
  assert.match(await cyrus("text", "boss"), /SUMMARY:Budget talk/);
});
