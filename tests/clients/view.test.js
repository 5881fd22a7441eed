// Reading in the view.

import assert from "node:assert/strict";
import { renameSync } from "node:fs";
import { eventually, inEachBrowser } from "./browsers.js";
import { crowdedMonth } from "./crowded.js";

const WEEK = { start_date: "2026-10-19", days: 7 };
const MONTH = { start_date: "2026-10-01", days: 31 };

const overlap = (a, b) => a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
const isWithin = (part, whole) => part.top >= whole.top - 1 && part.bottom <= whole.bottom + 1;

for (const [language, locale] of Object.entries({ en: "en-GB", ja: "ja-JP" })) {
  inEachBrowser(`a crowded month can be read at every width, in ${locale}`, async (stage) => {
    await stage.add(crowdedMonth(language));
    assert.ok((await stage.call("list_events", MONTH)).total > 200);
    for (const width of [375, 760, 1280]) {
      const theme = width === 760 && language === "ja" ? "dark" : "light";
      const { page, view, boxes, picture, settled } = await stage.open("list_events", WEEK, { locale, width, theme });
      await view.locator("h1").click();
      for (const mode of ["week", "month", "day"]) {
        await page.keyboard.press(mode[0]);
        if (mode === "day") await page.keyboard.press("ArrowRight");
        await settled();
        await picture(`${mode}-${width}-${language}`);
        assert.equal(await view.locator("html").evaluate((root) => root.scrollWidth), width);
        assert.equal(await view.locator(".list").count(), Number(width === 375));
        const blocks = await boxes(".block, .fold");
        assert.deepEqual(
          blocks.filter((a) => blocks.some((b) => a !== b && overlap(a, b))),
          [],
        );
        const slivers = (await boxes(".block .title, .line .title")).filter((title) => title.width < 26);
        assert.deepEqual(
          slivers.filter(({ text }) => text.length > 3),
          [],
        );
      }
      assert.equal(await view.getByRole("button", { name: /^(Interview|採用面接) \d/ }).count(), 5);
    }
  });
}

inEachBrowser(
  "a night flight leaves once and is drawn in the hours, and only real clashes share a column",
  async (stage) => {
    await stage.add(crowdedMonth());
    const { view, boxes, picture } = await stage.open("list_events", WEEK, { width: 760 });
    const flight = await view.locator(".block", { hasText: "Flight" }).locator(".time").allInnerTexts();
    assert.match(flight.join("|"), /^21:30–Fri 0?7:10\|until 0?7:10$/);
    const [[hour], [evening, morning]] = [await boxes(".scale > div"), await boxes('.block[title^="Flight"]')];
    assert.deepEqual(
      [evening, morning].map(({ height }) => Math.round((height / hour.height) * 60)),
      [150, 430],
    );
    const wordsBroken = await view.locator(".tall .title").evaluateAll((all) =>
      all.flatMap(({ firstChild: text }) =>
        [...text.data.matchAll(/\w+/g)].filter(({ 0: word, index }) => {
          const range = new Range();
          range.setStart(text, index);
          range.setEnd(text, index + word.length);
          return new Set([...range.getClientRects()].map(({ top }) => top)).size > 1;
        }),
      ),
    );
    assert.deepEqual(wordsBroken, []);
    const [[monday], blocks] = [await boxes(".column"), await boxes('[data-day="2026-10-23"] .block')];
    assert.deepEqual(
      blocks.filter(({ width }) => width < monday.width - 6),
      [],
    );
    const fold = view.locator('[data-day="2026-10-21"] .fold').last();
    const drawn = await view.locator(".block", { hasText: "Interview" }).count();
    assert.equal(await fold.innerText(), `+${5 - drawn}`);
    await fold.click();
    await picture("fold");
    await view.getByRole("dialog").getByRole("button", { name: "Interview 5" }).click();
    await view.getByRole("dialog", { name: "Interview 5" }).waitFor();
  },
);

inEachBrowser("in a narrow frame of limited height, it begins at now and opens details in place", async (stage) => {
  await stage.add(crowdedMonth());
  const shown = await stage.open("list_events", MONTH, { width: 375, maxHeight: 480 });
  const { page, view, boxes, button, focused } = shown;
  const isInSight = async (selector) => isWithin((await boxes(selector))[0], { top: 0, bottom: 480 });
  assert.ok((await isInSight("main")) && (await isInSight(".now")));
  assert.deepEqual(await view.locator(".badge").allInnerTexts(), ["Now", "Next"]);
  const row = view.locator(".row", { hasText: "Next" });
  const [[before], label] = [await boxes(".now"), (await row.getAttribute("title")).replaceAll("\n", ", ")];
  await row.click();
  await view.getByRole("dialog").getByText("Calendar").waitFor();
  await shown.picture("narrow-details");
  assert.ok(Math.abs((await boxes(".now"))[0].top - before.top) < 240 && (await isInSight(".panel")));
  assert.equal(await page.evaluate(() => window.scrollY), 0);
  await page.keyboard.press("Escape");
  await eventually(focused, label);
  const [[frame], [heading]] = [await boxes(".content"), await boxes(".here .date")];
  assert.ok((await boxes("section.here"))[0].top < frame.top && Math.abs(heading.top - frame.top) < 1);
  await view.locator(".content").evaluate((content) => content.scrollTo(0, 0));
  await button("Today").click();
  await eventually(() => isInSight(".now"), true);
});

inEachBrowser("a month of free time shows every slot with its times, and says where there is none", async (stage) => {
  await stage.add([...crowdedMonth(), { title: "Offsite", start: "2026-10-27T08:00", end: "2026-10-27T19:00" }]);
  const given = { start_date: "2026-10-20", days: 31, duration_minutes: 60 };
  const { slots } = await stage.call("find_free_time", given);
  assert.ok(slots.length >= 23);
  for (const width of [375, 760]) {
    const { view, picture } = await stage.open("find_free_time", given, { width });
    const times = slots.map(({ start, end }) =>
      `${start.slice(11, 16)}–${end.slice(11, 16)}`.replace(/\b0(\d:)/g, "$1"),
    );
    const texts = await view.locator(".slot .time").allInnerTexts();
    assert.deepEqual(
      texts.map((text) => text.replace(/\b0(\d:)/g, "$1")),
      times,
    );
    // Of these 31 days, 8 are at weekends.
    const withSlots = new Set(slots.map(({ start }) => start.slice(0, 10))).size;
    assert.equal(await view.getByText("No free time").count(), 23 - withSlots);
    assert.equal(await view.getByText("Not searched").count(), 8);
    await picture(`free-${width}`);
  }
  const week = await stage.open("find_free_time", { ...WEEK, duration_minutes: 60 });
  await week.picture("free-week");
  const none = await stage.open("find_free_time", { start_date: "2026-10-27", days: 1, duration_minutes: 60 });
  assert.match(await none.view.getByRole("alert").innerText(), /^No free time/);
});

inEachBrowser("a host that refuses calls, or has none, leaves the delivered result usable", async (stage) => {
  await stage.add(crowdedMonth());
  const gate = () => Promise.reject(new Error("The user said no"));
  for (const host of [{ gate }, { tools: false }]) {
    const { view, settled, picture } = await stage.open("list_events", MONTH, host);
    await settled();
    await view.getByRole("alert").getByText("Not all events are shown").waitFor();
    assert.equal(await view.locator('[data-day="2026-10-28"] .quiet').innerText(), "Not loaded");
    assert.equal(await view.getByText("No events").count(), 0);
    await view.locator('[data-day="2026-10-02"] .more').click();
    assert.ok((await view.getByRole("dialog").locator(".row").count()) >= 8);
    assert.equal(await view.locator(".movable").count(), 0);
    await picture(`host-${Object.keys(host)}`);
  }
});

inEachBrowser("a slow host shows that it is loading, and quick presses add up", async (stage) => {
  let held = Promise.withResolvers();
  const { view, button, heading, settled } = await stage.open("list_events", WEEK, { gate: () => held.promise });
  await view.getByRole("status").waitFor();
  await view.getByRole("button", { name: "Quarterly review" }).waitFor();
  held.resolve();
  await settled();
  held = Promise.withResolvers();
  await button("Next").click();
  await button("Next").click();
  await view.getByRole("status").waitFor();
  held.resolve();
  await heading(/2\D+8 Nov 2026/);
  await view.getByRole("status").waitFor({ state: "detached" });
});

inEachBrowser("an outage is said, and never shown as an empty week", async (stage) => {
  const { view, button, heading } = await stage.open("list_events", WEEK);
  renameSync(stage.folder, `${stage.folder}-gone`);
  await button("Next").click();
  assert.match(await view.getByRole("alert").textContent(), /cannot be reached.*no calendar could be read/);
  await heading(/19\D+25 Oct 2026/);
});

inEachBrowser("paging and switching keep the date, and rules are in words", async (stage) => {
  await stage.add(crowdedMonth().slice(-1));
  const { page, view, button, heading } = await stage.open("list_events", { start_date: "20270309" });
  await heading(/Tuesday,? 9 March 2027/);
  await button("Month").click();
  await heading("March 2027");
  await page.keyboard.press("ArrowRight");
  await heading("April 2027");
  await page.keyboard.press("w");
  await heading(/5\D+11 Apr 2027/);
  await page.keyboard.press("d");
  await heading(/Friday,? 9 April 2027/);
  await page.keyboard.press("ArrowLeft");
  await view.locator('.block[style*="teal"]').click();
  await view.getByRole("dialog").getByText("Weekly · Monday, Thursday").waitFor();
  await view
    .getByRole("dialog")
    .getByText(/^5 mins? before$/)
    .waitFor();
});

inEachBrowser("it keeps wall times in the week when the clocks go back", async (stage) => {
  await stage.add([
    { title: "Before", start: "2026-10-24T09:00" },
    { title: "After", start: "2026-10-25T09:00" },
    { title: "Repeated hour", start: "2026-10-25T02:45+02:00", end: "2026-10-25T02:15+01:00" },
  ]);
  const { view, boxes } = await stage.open("list_events", WEEK);
  const [before, after] = (await boxes(".block")).filter(({ text }) => /^(Before|After)/.test(text));
  assert.equal(before.top, after.top);
  const repeated = await view.getByRole("button", { name: "Repeated hour" }).getAttribute("title");
  assert.match(repeated, /2:45 \(UTC\+02:00\).*2:15 \(UTC\+01:00\)/);
  assert.match(await view.getByRole("button", { name: "Clock change" }).innerText(), /^Sun 25\sClock change -1\shr$/);
});

inEachBrowser("totals are a chart that explains itself, and pages", async (stage) => {
  await stage.add(crowdedMonth());
  const given = { start_date: "2026-10-01", end_date: "2026-10-31", group_by: "title" };
  const { groups } = await stage.call("summarize_time", given);
  const { boxes, picture, view, button, heading } = await stage.open("summarize_time", given, { width: 760 });
  const bars = await boxes(".bar");
  assert.equal(bars.length, groups.length);
  assert.ok(Math.abs(bars[8].width / bars[0].width - groups[8].minutes / groups[0].minutes) < 0.01);
  await view.getByText("counts only once in the total").waitFor();
  await picture("chart");
  await button("Next").click();
  await heading("November 2026");
  await view.getByRole("rowheader", { name: "Gym" }).waitFor();
});

inEachBrowser("event text stays text in the grid, the details and every card", async (stage) => {
  const html = `<img src=x onerror="throw 1"></script><i>text</i>`;
  const notes = `${html}\nhttps://meet.jit.si/room`;
  const event = { title: html, start: "2026-10-21T12:00", location: html, url: "javascript:alert(1)", notes };
  await stage.call("update_calendar", { calendar: "Home", name: "<i>Home" });
  const staysText = async (tool, given) => {
    const shown = await stage.open(tool, given);
    await shown.view.getByText(html).first().waitFor();
    assert.equal(await shown.view.locator("img, i, a").count(), 0, tool);
    return shown;
  };
  await staysText("create_event", { ...event, calendar: "<i>Home" });
  await staysText("create_events", { events: [{ ...event, calendar: "Work" }], preview: true });
  const [{ id }] = await stage.find("onerror");
  await staysText("update_event", { id, categories: [html] });
  await staysText("create_tasks", { tasks: [{ title: html, notes, due: "2026-10-21", calendar: "Work" }] });
  await staysText("list_tasks", {});
  await staysText("summarize_time", { start_date: "2026-10-21", end_date: "2026-10-21", group_by: "title" });
  const { page, view } = await staysText("list_events", WEEK);
  await view.locator(".block", { hasText: html }).click();
  await view.getByRole("dialog").getByText(notes).waitFor();
  assert.deepEqual(await view.locator("img, i, a").allInnerTexts(), ["https://meet.jit.si/room"]);
  await view.locator("a").click();
  await eventually(() => page.evaluate(() => window.openedLinks), ["https://meet.jit.si/room"]);
  await view.getByRole("button", { name: "Edit" }).click();
  assert.equal(await view.getByLabel("Notes").inputValue(), notes);
  stage.configure("confirm = 'always'");
  await staysText("delete_event", { id });
  stage.configure("");
  await staysText("delete_event", { id });
});
