// Living in the page that `view` serves, on a folder and on Cyrus.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { eventually, inChromium, inEachBrowser } from "./browsers.js";
import { crowdedMonth, eventFile } from "./crowded.js";

const TENNIS = { title: "Tennis", start: "2026-10-24T09:00" };
const tennisFile = (day, ...lines) => eventFile("Tennis", `202610${day}T070000Z`, `202610${day}T080000Z`, ...lines);

/** Each returns the name of a second calendar, and a way to store an event as another app would. */
const STORES = {
  "a folder": async (stage) => ({
    other: "Work",
    put: (text) => writeFileSync(join(stage.folder, "home/tennis.ics"), text),
  }),
  async "a slow Cyrus"(stage) {
    const cyrus = await stage.useCyrus("");
    await cyrus("slow_down", "PUT|DELETE|MOVE", 0.4);
    return { other: "Second", put: (text) => cyrus("put", "tennis.ics", text) };
  },
};

for (const [name, prepare] of Object.entries(STORES)) {
  inEachBrowser(`every field is added, edited and emptied, and the event deleted, on ${name}`, async (stage) => {
    const { other } = await prepare(stage);
    const { view, button, fill, chip, card, heading, focused } = await stage.openAlone();
    await button("New event").click();
    assert.equal(await view.getByLabel("Start time").inputValue(), "11:30");
    await fill({
      Title: "Chior",
      Start: "2026-10-27",
      "Start time": "21:00",
      Place: "Hall",
      Notes: "Bring\nmusic",
      Colour: "Teal",
    });
    await fill({
      Repeats: "Weekly",
      Thu: true,
      Ends: "On a date",
      "On a date": "2026-10-29",
      "Add a reminder": "30 mins before",
    });
    await button("Save").dblclick();
    await heading(/26 Oct\D+1 Nov 2026/);
    await eventually(async () => /^Chior/.test(await focused()), true);
    assert.ok(await chip("Chior").evaluate((each) => each.getBoundingClientRect().bottom < innerHeight));
    assert.deepEqual(await stage.timesOf("Chior"), ["27T21:00-22:00", "29T21:00-22:00"]);

    const edit = async (title, values) => {
      await chip(title).click();
      await button("Edit").click();
      await fill(values);
      await button("Save").click();
      if (values.Repeats) await button("Go ahead").click();
      await view.getByRole("dialog").waitFor({ state: "detached" });
      await eventually(async () => /^Cho/.test(await focused()), true);
    };
    await edit("Chior", {
      Title: "Choir",
      "Apply to": "All events",
      Calendar: other,
      Link: "https://example.org/a",
      Private: true,
    });
    const { calendar, location, notes, color, reminders, url, private: isPrivate } = await stage.inFull("Choir");
    assert.deepEqual(
      [calendar, location, notes, color, reminders, url, isPrivate],
      [other, "Hall", "Bring\nmusic", "teal", [30], "https://example.org/a", true],
    );
    await edit("Choir", {
      Repeats: "Does not repeat",
      "Apply to": "All events",
      Place: "",
      Notes: "",
      Colour: "That of the calendar",
    });
    await edit("Choir", { "All day": true, End: "2026-10-28" });
    const plain = await stage.inFull("Choir");
    assert.deepEqual(
      [plain.start, plain.end, plain.location, plain.notes, plain.color, plain.repeats],
      ["2026-10-27", "2026-10-28", ...Array(4)],
    );

    await chip("Choir").click();
    await button("Delete").click();
    await card("Saved").getByText("Deleted").waitFor();
    assert.deepEqual(await stage.find("Choir"), []);
    await button("Undo").click();
    await card("Undone").getByText("Choir").waitFor();
    await eventually(async () => /^Choir/.test(await focused()), true);
  });

  inEachBrowser(`a refused save keeps the form, on top of the outside edit, on ${name}`, async (stage) => {
    const { put } = await prepare(stage);
    await put(tennisFile(24));
    const { view, button, fill, chip, card } = await stage.openAlone();
    await chip("Tennis").click();
    await button("Edit").click();
    await fill({ Place: "Court 2" });
    await put(tennisFile(23, "DESCRIPTION:Bring balls"));
    await button("Save").click();
    await view.getByRole("dialog").getByText("It was changed elsewhere").waitFor();
    await eventually(() => view.getByLabel("Notes").inputValue(), "Bring balls");
    assert.equal((await stage.inFull("Tennis")).location, undefined);
    await button("Save").click();
    await card("Saved").waitFor();
    const { start, location, notes } = await stage.inFull("Tennis");
    assert.deepEqual([start.slice(0, 16), location, notes], ["2026-10-23T09:00", "Court 2", "Bring balls"]);
  });

  inEachBrowser(`lost replies end in the truth and in one write, on ${name}`, async (stage) => {
    const { put } = await prepare(stage);
    await put(tennisFile(24));
    const { page, view, button, fill, chip, card, drag } = await stage.openAlone();
    await page.evaluate("window.losses = 1");
    await drag('.block[title^="Tennis"]', -1, 1);
    await card("Saved").waitFor();
    await view.locator('[data-day="2026-10-23"] [title^="Tennis"]').click();
    await page.evaluate("window.losses = 3");
    await button("Edit").click();
    await fill({ Title: "Tennis final" });
    await button("Save").click();
    await view.getByText("It may have been saved").waitFor();
    await chip("Tennis final").waitFor();
    assert.equal(await view.getByText("Nothing was changed").count(), 0);
    await button("Save").click();
    await card("Saved").getByText("Tennis final").waitFor();
    assert.equal((await stage.call("list_changes", {})).changes.length, 2);
  });
}

inChromium("a save whose reply from Cyrus is lost is reported as what the server holds", async (stage) => {
  const cyrus = await stage.useCyrus("");
  await cyrus("put", "tennis.ics", tennisFile(24));
  const { card, drag } = await stage.openAlone();
  await cyrus("lose_reply", "PUT");
  await drag('.block[title^="Tennis"]', -1, 0);
  await card("Saved").waitFor();
  assert.deepEqual(await stage.timesOf("Tennis"), ["23T09:00-10:00"]);
});

inEachBrowser("outside changes show within seconds, also in open details", async (stage) => {
  const { put } = await STORES["a folder"](stage);
  put(tennisFile(24));
  const { view, chip, button } = await stage.openAlone();
  await chip("Tennis").click();
  await button("Edit").waitFor();
  put(
    tennisFile(
      23,
      "LOCATION:Court 9 (https://example.org/map).",
      "DESCRIPTION:Ask ann@example.org or see www.example.org",
    ),
  );
  await view.getByRole("dialog").getByText("Friday").waitFor({ timeout: 8000 });
  const links = await view.locator("a").evaluateAll((all) => all.map(({ href }) => href));
  assert.deepEqual(links, ["https://example.org/map", "mailto:ann@example.org", "https://www.example.org/"]);
  await stage.call("delete_event", { id: (await stage.find("Tennis"))[0].id });
  await view.getByRole("dialog").getByText("no longer there").waitFor({ timeout: 8000 });
  assert.equal(await view.locator(".panel .actions button").count(), 0);
});

inChromium("an account is not polled, yet an assistant's change and a return to the window show", async (stage) => {
  const cyrus = await stage.useCyrus("");
  const { page, chip } = await stage.openAlone();
  await page.waitForTimeout(3000);
  const before = await cyrus("count", "");
  await page.waitForTimeout(5000);
  assert.equal(await cyrus("count", ""), before);
  await cyrus("put", "tennis.ics", tennisFile(24));
  await page.evaluate(() => window.dispatchEvent(new Event("focus")));
  await chip("Tennis").waitFor({ timeout: 8000 });
  await stage.call("create_event", { title: "Dentist", start: "2026-10-22T10:00" });
  await chip("Dentist").waitFor({ timeout: 8000 });
});

inEachBrowser("tasks are added and edited, and a double click finishes one", async (stage) => {
  const notes = "long ".repeat(100).trim();
  await stage.call("create_tasks", {
    tasks: ["A", "B", "C"].map((title) => ({ title: `Task ${title}`, notes, calendar: "Home" })),
  });
  const { page, view, button, fill, chip, card, boxes, settled } = await stage.openAlone({ hash: "#screen=tasks" });
  const before = await boxes(".task");
  const box = await view.getByRole("checkbox", { name: "Task A" }).boundingBox();
  // Firefox's driver counts clicks by the clock, so on a busy machine it would send two single ones.
  await page.mouse.click(box.x + 4, box.y + 4, { delay: 120, clickCount: stage.browser === "chromium" ? 2 : 1 });
  await card("Saved").waitFor();
  await settled();
  assert.deepEqual(await boxes(".task"), before);
  assert.equal((await stage.call("list_tasks", { status: "done" })).total, 1);
  await chip("Task B").click();
  await button("Edit").click();
  await fill({ Title: "Taxes", Due: "2026-10-30", "Due time": "12:00", Priority: "High", Notes: `${notes}!` });
  await button("Save").click();
  await chip("Taxes").waitFor();
  const [task] = (await stage.call("list_tasks", { query: "Taxes", details: true })).tasks;
  assert.deepEqual([task.due, task.priority, task.notes], ["2026-10-30T12:00:00+01:00", "high", `${notes}!`]);
  await button("New task").click();
  await page.keyboard.type("Milk");
  await page.keyboard.press("Enter");
  await chip("Milk").click();
  await button("Delete").click();
  await eventually(async () => (await stage.call("list_tasks", { query: "Milk" })).total, 0);
});

inEachBrowser(
  "search, dates and hidden calendars survive a reload and Back, and the address works once",
  async (stage) => {
    await stage.add([TENNIS, { title: "Passport", start: "2027-03-09T10:00", calendar: "Home" }]);
    const { page, view, button, fill, chip, heading, url } = await stage.openAlone();
    assert.doesNotMatch(page.url(), /ticket/);
    assert.equal((await fetch(url)).status, 401);
    await button("Calendars").click();
    await fill({ Work: false });
    await chip("Tennis").waitFor({ state: "detached" });
    await button("Go to date").click();
    await fill({ Date: "2026-12-24" });
    await page.keyboard.press("Enter");
    await heading(/21\D+27 Dec 2026/);
    await button("Search").click();
    await view.getByRole("searchbox").fill("passport");
    await page.keyboard.press("Enter");
    await chip("Passport").click();
    await button("Show in the calendar").click();
    await heading(/8\D+14 Mar 2027/);
    await page.reload();
    await chip("Passport").waitFor();
    await button("Calendars (1 hidden)").waitFor();
    await page.evaluate(() => history.back());
    await eventually(() => view.getByRole("searchbox").inputValue(), "passport");
  },
);

inEachBrowser("a click on a day in Month adds an event, and the current event is one Tab away", async (stage) => {
  await stage.add(crowdedMonth());
  const { page, view, button, heading, focused, chip } = await stage.openAlone();
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await eventually(async () => /Tuesday.*11:00–12:00/.test(await focused()), true);
  await button("Month").click();
  await heading("October 2026");
  await view.locator('[data-day="2026-10-28"]').click({ position: { x: 8, y: 8 } });
  await page.keyboard.type("Flu shot");
  await page.keyboard.press("Enter");
  await chip("Flu shot").waitFor();
  assert.deepEqual(await stage.timesOf("Flu"), ["28T09:00-10:00"]);
});

inChromium(
  "guests are added and removed after a card that names the event, and Cancel keeps the form",
  async (stage) => {
    const cyrus = await stage.useCyrus("allow_mail = true\nconfirm = 'risky'");
    await stage.call("create_event", TENNIS);
    const { view, button, fill, chip, card, settled } = await stage.openAlone();
    for (const [guests, mailed] of [
      ["a@example.com", ["a@example.com"]],
      ["b@example.com", ["a@example.com", "b@example.com"]],
    ]) {
      await chip("Tennis").click();
      await button("Edit").click();
      await fill({ Guests: guests });
      await button("Save").click();
      await card("Make this change?").getByText("Tennis").waitFor();
      await button("Cancel").click();
      assert.deepEqual([await view.getByLabel("Guests").inputValue(), await cyrus("take_mail")], [guests, []]);
      await button("Save").click();
      await button("Go ahead").click();
      await card("Saved").waitFor();
      await settled();
      assert.deepEqual((await cyrus("take_mail")).map(([person]) => person).sort(), mailed);
    }
  },
);
