// The cards that ask.

import assert from "node:assert/strict";
import { eventually, inEachBrowser } from "./browsers.js";
import { crowdedMonth, eventFile } from "./crowded.js";

const GUEST = "guest@example.com";
const TENNIS = { title: "Tennis", start: "2026-10-24T09:00" };

inEachBrowser(
  "a series' deletion says how far it reaches, and the grid shows every occurrence going",
  async (stage) => {
    const yoga = { title: "Yoga", recurrence: "FREQ=DAILY;COUNT=20" };
    await stage.add([
      { ...yoga, start: "2026-10-19T07:00" },
      { ...yoga, start: "2026-10-19T19:00" },
    ]);
    const { id } = (await stage.find("Yoga")).find(({ start }) => start.includes("21T07"));
    stage.configure("confirm = 'always'");
    const { view, card, button, picture, settled } = await stage.open("delete_event", { id, scope: "following" });
    assert.match(
      await card("Waiting for your approval").innerText(),
      /Will delete\s+Yoga.*This and following · 18 times · 21 Oct 2026 – 7 Nov 2026/s,
    );
    await eventually(() => view.locator(".block.going").count(), 5);
    assert.equal(await view.locator(".block:not(.going)", { hasText: "Yoga" }).count(), 9);
    await picture("series-approval");
    await button("Next").click();
    await settled();
    assert.equal(await view.locator(".block.going").count(), 7);
  },
);

inEachBrowser("a batch shows its count and that there is more, in the future tense", async (stage) => {
  await stage.add(crowdedMonth());
  const { events } = await stage.call("list_events", { start_date: "2026-10-05", days: 5, calendars: ["Work"] });
  stage.configure("confirm = 'risky'");
  const changes = events.slice(0, 30).map(({ id }) => ({ id, delete: true, scope: "this" }));
  const { view, card, picture, button } = await stage.open("change_events", { changes }, { width: 760 });
  const text = await card("Waiting for your approval").innerText();
  assert.match(text, /Changes: 30 · Deletions: 30.*Will delete.*and 27 more/s);
  assert.doesNotMatch(text, /Deleted/);
  await picture("batch");
  await view.getByRole("button", { name: "Show all 30" }).click();
  assert.equal(await view.locator(".effect").count(), 30);
  await button("Approve").click();
  await card("Saved").getByText("Deletions: 30").waitFor();
});

inEachBrowser("conflicts are the server's: never the event itself, and also those off screen", async (stage) => {
  await stage.add([
    { ...TENNIS, recurrence: "FREQ=WEEKLY" },
    { title: "Wedding", start: "2026-11-28T10:00" },
  ]);
  stage.configure("confirm = 'always'");
  const given = { id: (await stage.find("Tennis"))[0].id, scope: "all", start: "2026-10-24T09:30" };
  const clashes = await (await stage.open("update_event", given)).view.locator(".clashes").innerText();
  assert.match(clashes, /Wedding.*28 Nov/);
  assert.doesNotMatch(clashes, /Tennis/);
});

inEachBrowser("mail waits until the user approves it, and a card answered elsewhere stops waiting", async (stage) => {
  const cyrus = await stage.useCyrus("allow_mail = true\nconfirm = 'risky'");
  const given = { title: "Review", start: "2026-10-22T10:00", attendees: [GUEST], notify: true };
  const [other, declined] = [await stage.open("create_event", given), await stage.open("create_event", given)];
  await declined.button("Don’t approve").click();
  await eventually(async () => /declined/.test(await declined.page.evaluate(() => window.modelContext)), true);
  await other.page.bringToFront();
  await other.card("No longer waiting").waitFor();
  assert.equal(await other.view.locator(".card .actions, .coming").count(), 0);
  const { view, card, button, picture } = await stage.open("create_event", given, { width: 760 });
  await view.locator(".card.waiting").getByText(GUEST).first().waitFor();
  await view.locator(".block.coming").waitFor();
  await picture("approval");
  assert.deepEqual([await cyrus("take_mail"), await stage.find("Review")], [[], []]);
  await button("Approve").click();
  await card("Saved").getByText(GUEST).first().waitFor();
  assert.deepEqual(
    (await cyrus("take_mail")).map(([person]) => person),
    [GUEST],
  );
});

inEachBrowser("an invitation can be declined without a second Decline, and answered again", async (stage) => {
  const cyrus = await stage.useCyrus("allow_mail = true\nconfirm = 'risky'");
  const people = ["ORGANIZER:mailto:boss@example.org", "ATTENDEE;PARTSTAT=NEEDS-ACTION:mailto:me@example.org"];
  await cyrus("put", "a.ics", eventFile("Audit", "20261021T080000Z", "20261021T090000Z", ...people), "boss");
  const { view, button, card, picture, chip } = await stage.openAlone();
  for (const [label, reply] of [
    ["Decline", "DECLINED"],
    ["Accept", "ACCEPTED"],
  ]) {
    await chip("Audit").click();
    await button(label).waitFor();
    await picture("invitation");
    await button(label).click();
    assert.match(
      await card("Make this change?").innerText(),
      new RegExp(`boss@example.org.*Audit.*Reply.*${reply}`, "is"),
    );
    assert.deepEqual(await view.locator(".card .actions button").allInnerTexts(), ["Go ahead", "Cancel"]);
    await button("Go ahead").click();
    await card("Saved").getByText("boss@example.org").first().waitFor();
    assert.match(await cyrus("text", "boss"), new RegExp(`PARTSTAT=${reply}.*me@example.org`));
  }
});

inEachBrowser("the browser shows what any client waits for", async (stage) => {
  stage.configure("confirm = 'always'");
  const { view, button, card, chip, heading } = await stage.openAlone();
  const given = { title: "Tennis", start: "2026-11-14T09:00", calendar: "Home" };
  await assert.rejects(stage.call("create_event", given), /has to approve/);
  await card("Waiting for your approval").getByText("Tennis").waitFor();
  await button("Show in the calendar").click();
  await heading(/9\D+15 Nov 2026/);
  await view.locator(".coming", { hasText: "Tennis" }).waitFor();
  await button("Approve").click();
  await view.locator(".card.approved").waitFor();
  await stage.call("create_event", given);
  await chip("Tennis").waitFor();
});

inEachBrowser("Changes opens at its top, and its Undo says first what it would take back", async (stage) => {
  await stage.add(crowdedMonth().slice(0, 160));
  stage.configure("confirm = 'always'");
  const { view, button, card, settled } = await stage.openAlone({ width: 375 });
  assert.ok(await view.locator(".content").evaluate(({ scrollTop }) => scrollTop > 0));
  await button("Changes").click();
  await settled();
  assert.equal(await view.locator(".content").evaluate(({ scrollTop }) => scrollTop), 0);
  const total = async () => (await stage.call("list_events", { start_date: "2026-10-01", days: 31 })).total;
  const before = await total();
  await button("Undo", view.locator(".history")).dblclick();
  await card("Make this change?").getByText("Changes: 60 · Deletions: 60").waitFor();
  assert.equal(await total(), before);
  await button("Go ahead").click();
  await card("Undone").locator(".title").first().waitFor();
  await view.locator(".past", { hasText: "taken back later" }).waitFor();
  assert.equal(await total(), before - 60);
});
