// The Settings page, and every screen under axe-core.

import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import axe from "axe-core";
import { eventually, inChromium, inEachBrowser } from "./browsers.js";
import { crowdedMonth, eventFile } from "./crowded.js";

const SETTINGS = { hash: "#screen=settings" };
const configOf = (stage) => readFileSync(join(stage.home.path, "config.toml"), "utf8");

inEachBrowser("tightening is saved at once, and loosening only after a yes in the terminal", async (stage) => {
  const { view, fill, answer } = await stage.openAlone(SETTINGS);
  const accessOfWork = async () =>
    (await stage.call("list_calendars", {})).calendars.find(({ name }) => name === "Work")?.access;
  const saved = () => view.getByRole("status").getByText("Saved").waitFor();
  await fill({ "mine/Work": "See nothing" }, view);
  await saved();
  assert.equal(await accessOfWork(), undefined);
  await fill({ "mine/Work": "Read" }, view);
  await view.getByText("Confirm this in the terminal").waitFor();
  assert.match(await answer("n"), /"read" to "mine\/Work"/);
  await view.getByText("declined in the terminal").waitFor();
  assert.deepEqual([await accessOfWork(), await view.getByLabel("mine/Work").inputValue()], [undefined, "hidden"]);
  await fill({ "mine/Work": "Read" }, view);
  await answer("y");
  await saved();
  assert.equal(await accessOfWork(), "read");

  await fill({ "Ask me first": "For every change" }, view);
  await eventually(() => view.getByLabel("Ask me first").inputValue(), "always");
  await saved();
  await view.getByLabel("Allow invitations").click();
  assert.match(await answer("y"), /mailed, once you have approved/);
  await saved();
  await fill({ "Ask me first": "Never" }, view);
  await answer("");
  await view.getByText("declined in the terminal").waitFor();
  assert.match(configOf(stage), /confirm = "always"\nallow_mail = true/);
});

inChromium("an account, a folder and a mirror are added, and a wrong password keeps the form", async (stage) => {
  const folder = stage.source;
  const cyrus = await stage.useCyrus("");
  stage.source = folder;
  stage.configure("");
  const { view, fill, answer, button } = await stage.openAlone(SETTINGS);
  const [adding, mirrors] = ["Add an account", "Mirrors"].map((name) => view.getByRole("region", { name }));
  const { url, user, password } = stage.account;
  await fill({ Name: "office", Server: url, "User name": user, Password: "wrong" }, adding);
  await adding.getByLabel("no keychain").check();
  await button("Add", adding).click();
  await view.getByText("Confirm this in the terminal").waitFor();
  assert.equal(await cyrus("count", ""), 0);
  await answer("y");
  await adding.getByRole("alert").getByText("nothing was saved").waitFor();
  await fill({ Password: password }, adding);
  await button("Add", adding).click();
  assert.doesNotMatch(await answer("y"), new RegExp(password));
  await view.getByText("office · CalDAV account · Working").waitFor();

  mkdirSync(join(stage.home.path, "more/club"), { recursive: true });
  writeFileSync(join(stage.home.path, "more/club/a.ics"), eventFile("Chess", "20261024T070000Z", "20261024T080000Z"));
  await fill({ Kind: "Folder", Name: "more", Folder: join(stage.home.path, "more") }, adding);
  await button("Add", adding).click();
  await answer("y");
  await view.getByText("more · Folder · Working").waitFor();
  await fill({ From: "more/club", To: "office/Second" }, mirrors);
  await button("Add", mirrors).click();
  assert.match(await answer("y"), /busy times of "more\/club" into "office\/Second"/);
  await button("Remove", mirrors).waitFor();
  assert.match(JSON.stringify(await cyrus("documents", user, "second")), /SUMMARY:Busy/);
  await button("Remove", mirrors).click();
  await eventually(() => cyrus("documents", user, "second"), {});
  assert.doesNotMatch(configOf(stage), new RegExp(`_command|${password}"`));
});

inEachBrowser("preferences are saved, and a file is imported after a look at it", async (stage) => {
  const { view, fill, button, card } = await stage.openAlone(SETTINGS);
  const [preferences, importing] = ["Preferences", "Import a file"].map((name) => view.getByRole("region", { name }));
  await fill({ Wednesday: "09:00-12:00", Friday: "", "Minutes between events": "10" }, preferences);
  await button("Save", preferences).click();
  await card("Saved").getByText("Working hours").waitFor();
  const { working_hours, buffer_minutes } = await stage.call("get_preferences", {});
  assert.match(`${working_hours} ${buffer_minutes}`, /^(?!.*fri).*wed 09:00-12:00.* 10$/i);

  const path = join(stage.home.path, "roster.csv");
  writeFileSync(path, Buffer.from("Subject,Start Date,Start Time\nCaf\xe9 shift,10/10/2026,09:00\n", "latin1"));
  await importing.getByLabel("File").setInputFiles(path);
  await button("Import a file", importing).click();
  await card("Nothing was changed").getByText("choose its encoding").waitFor();
  await fill({ Encoding: "windows-1252", Calendar: "Work" }, importing);
  await button("Import a file", importing).click();
  await card("Make this change?").getByText("Café shift").waitFor();
  assert.deepEqual(await stage.find("shift"), []);
  await button("Go ahead").click();
  await card("Saved").waitFor();
  assert.equal((await stage.find("shift"))[0].calendar, "Work");
});

inChromium("a busy week fits the window", async (stage) => {
  await stage.add(crowdedMonth().filter(({ title }) => !/Interview [3-5]/.test(title)));
  await stage.call("create_tasks", { tasks: [{ title: "Pay the rent", due: "2026-10-21", calendar: "Home" }] });
  const { view, chip, picture, button } = await stage.openAlone();
  await chip("Swimming").click();
  await button("Edit").waitFor();
  assert.ok(await view.locator("html").evaluate((root) => root.scrollHeight <= innerHeight));
  await picture("readme");
});

const LOOKS = [
  [375, "ja-JP", "light"],
  [760, "en-GB", "dark"],
  [1280, "en-GB", "light"],
];
const MORE_LOOKS = [
  [375, "en-GB", "dark"],
  [760, "ja-JP", "light"],
  [1280, "ja-JP", "dark"],
];

for (const [width, locale, theme] of [...LOOKS, ...(process.env.SCREENSHOTS ? MORE_LOOKS : [])]) {
  inChromium(`axe-core finds nothing serious on any screen, at ${width} in ${locale} and ${theme}`, async (stage) => {
    await stage.add(crowdedMonth(locale.slice(0, 2)));
    await stage.call("create_tasks", {
      tasks: [
        { title: "Rent", due: "2026-10-19", calendar: "Home" },
        { title: "Taxes", calendar: "Home" },
      ],
    });
    stage.source += "\n[[source]]\nname = 'usb'\ntype = 'folder'\npath = 'gone'";
    stage.configure("confirm = 'risky'");
    const { page, view, picture, settled } = await stage.openAlone({ width, locale, theme });
    await page.evaluate(axe.source);
    const check = async (name) => {
      await settled();
      await picture(`${width}-${locale.slice(0, 2)}-${name}`);
      const { violations } = await page.evaluate(() => window.axe.run({ resultTypes: ["violations"] }));
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      assert.deepEqual(
        [name, serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)],
        [name, []],
      );
      assert.ok(await view.locator(".content").evaluate((each) => each.scrollWidth <= each.clientWidth), name);
    };
    const press = (key) => view.locator(`button[data-key="${key}"]`).click();
    const visit = async (key) => {
      await press(key);
      await check(key);
    };
    await check("week");
    await view.locator(".chip", { hasText: "Gym" }).first().click();
    await view.locator('[data-key="edit"]').waitFor();
    await check("details");
    await visit("edit");
    await page.keyboard.press("Escape");
    await page.keyboard.press("Enter");
    await visit("delete");
    await press("all");
    await view.locator(".card.waiting").waitFor();
    await check("question");
    await view.locator(".card .primary").click();
    await view.locator(".card.saved").waitFor();
    await check("saved");
    await view.locator(".card .close").click();
    for (const key of ["month", "day", "goTo", "calendars"]) {
      await page.keyboard.press("Escape");
      await visit(key);
    }
    await page.keyboard.press("Escape");
    await press("search");
    await view.getByRole("searchbox").fill(locale === "ja-JP" ? "面接" : "Interview");
    for (const key of ["find", "tasks", "new"]) await visit(key);
    await page.keyboard.press("Escape");
    for (const key of ["totals", "history", "settings"]) await visit(key);
    await view.locator(".content").evaluate((content) => content.scrollTo(0, content.scrollHeight));
    await picture(`${width}-${locale.slice(0, 2)}-settings-end`);
  });
}

inChromium("saving preferences keeps what was changed elsewhere meanwhile", async (stage) => {
  const trip = (from, to) => ({ from, to, time_zone: "Asia/Tokyo" });
  await stage.call("set_preferences", { away: [trip("2026-11-02", "2026-11-04")] });
  const { view, fill, button, card } = await stage.openAlone(SETTINGS);
  const preferences = view.getByRole("region", { name: "Preferences" });
  await fill({ Tuesday: "10:00-14:00", End: "2026-11-06" }, preferences);
  const away = [trip("2026-11-02", "2026-11-04"), trip("2026-12-01", "2026-12-02")];
  await stage.call("set_preferences", { away, hours: ["mon-wed 09:00-18:00"] });
  await button("Save", preferences).click();
  await card("Saved").waitFor();
  const saved = await stage.call("get_preferences", {});
  assert.deepEqual(saved.away.map(({ to }) => to).sort(), ["2026-11-06", "2026-12-02"]);
  assert.match(String(saved.working_hours), /^(?!.*thu).*tue 10:00-14:00/i);
});
