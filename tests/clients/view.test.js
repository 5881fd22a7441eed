// The view in Chromium, under the official host bridge, against the real binary.
// CHROMIUM names the browser if it is not on the PATH. SCREENSHOTS names a folder for pictures of each state.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, renameSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { buildSync } from "esbuild";
import { chromium } from "playwright-core";
import { binary, newHome, samples } from "./home.js";

const WEEK = { start_date: "2026-10-19", days: 7 };
const hostPage = buildSync({ entryPoints: [join(import.meta.dirname, "host-page.js")], bundle: true, write: false });
const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: ["--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
after(() => browser.close());

async function open(t, tool, given, options = {}) {
  const { events = [], locale = "en-GB", width = 900, capabilities = { serverTools: {}, openLinks: {} } } = options;
  const home = newHome(t);
  const folder = join(home.path, "samples");
  cpSync(samples, folder, { recursive: true });
  const client = new Client({ name: "test", version: "0" });
  await client.connect(new StdioClientTransport({ command: binary, args: ["--source", folder], env: home.env }));
  t.after(() => client.close());
  for (let first = 0; first < events.length; first += 100) {
    const batch = events.slice(first, first + 100).map((event) => ({ calendar: "Work", ...event }));
    const created = await client.callTool({ name: "create_events", arguments: { events: batch } });
    assert.ok(!created.isError, created.content[0].text);
  }
  const uri = (await client.listTools()).tools.find(({ name }) => name === tool)._meta.ui.resourceUri;
  const [{ text: html, mimeType }] = (await client.readResource({ uri })).contents;
  assert.equal(mimeType, "text/html;profile=mcp-app");

  // The browser's own zone is far from the user's, and must not matter.
  const page = await browser.newPage({ viewport: { width, height: 900 }, timezoneId: "Pacific/Auckland" });
  page.setDefaultTimeout(15_000);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message)).on("request", (request) => faults.push(request.url()));
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  await page.exposeFunction("callServer", (params) => client.callTool(params));
  await page.addScriptTag({ content: hostPage.outputFiles[0].text });
  const result = await client.callTool({ name: tool, arguments: given });
  const hostContext = { theme: "light", locale };
  await page.evaluate((all) => window.showView(all), { html, given, result, hostContext, capabilities });
  const view = page.frameLocator("iframe");
  await view.locator("h1, .notice").first().waitFor();
  return {
    page,
    view,
    folder,
    heading: (text) => view.getByRole("heading", { name: text }).waitFor(),
    box: (name) => view.getByRole("button", { name }).first().boundingBox(),
    async inBothThemes(name) {
      for (const [theme, paper] of [
        ["dark", "rgb(28, 28, 30)"],
        ["light", "rgb(255, 255, 255)"],
      ]) {
        await page.evaluate((theme) => window.bridge.sendHostContextChange({ theme }), theme);
        await view.locator(`html[style*="${theme}"]`).waitFor();
        assert.equal(await view.locator("body").evaluate((body) => getComputedStyle(body).backgroundColor), paper);
        if (process.env.SCREENSHOTS) {
          await page.waitForTimeout(300);
          await page.locator("iframe").screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${theme}.png`) });
        }
      }
    },
  };
}

test("shows the sample week, and pages by mouse and keyboard", async (t) => {
  const { page, view, heading, inBothThemes } = await open(t, "list_events", WEEK);
  await heading(/19\D+25 Oct 2026/);
  assert.match(await view.getByRole("button", { name: "Quarterly review" }).innerText(), /15:00–17:00/);
  assert.deepEqual(await view.locator(".banner .title").allInnerTexts(), ["Trip to the coast"]);
  await view.locator('.chip[style*="#1A73E8"]').first().waitFor();
  await inBothThemes("week");
  await view.getByRole("button", { name: "Next" }).click();
  await heading(/26 Oct\D+1 Nov 2026/);
  assert.equal(await view.getByRole("button", { name: "Quarterly review" }).count(), 0);
  await page.keyboard.press("Enter");
  await heading(/2\D+8 Nov 2026/);
  await page.keyboard.press("m");
  await heading("November 2026");
  await page.keyboard.press("ArrowLeft");
  await heading("October 2026");
  await inBothThemes("month");
  await page.keyboard.press("d");
  await heading(/Tuesday,? 20 October 2026/);
});

test("shows HTML in an event as text, and opens web links only", async (t) => {
  const html = `<img src=x onerror="throw 1"></script><b>bold</b>`;
  const event = { title: html, start: "2026-10-21T12:00", location: html, url: "javascript:alert(1)" };
  const notes = `${html}\nhttps://meet.jit.si/room`;
  const { page, view, inBothThemes } = await open(t, "list_events", WEEK, { events: [{ ...event, notes }] });
  await view.getByRole("button", { name: html }).click();
  await view.getByRole("dialog").getByText(notes).waitFor();
  assert.equal(await view.locator("dialog h2").innerText(), html);
  assert.equal(await view.locator("img, b, a").count(), 0);
  assert.deepEqual(await view.locator(".link").allInnerTexts(), ["https://meet.jit.si/room"]);
  await view.locator(".link").click();
  await page.waitForFunction(() => window.openedLinks[0] === "https://meet.jit.si/room");
  await inBothThemes("details");
  await page.keyboard.press("Escape");
  await view.getByRole("dialog").waitFor({ state: "detached" });
});

test("puts overlapping events side by side", async (t) => {
  const titles = ["Design review", "Interview", "Budget", "Customer call", "Lunch", "Roadmap", "Retro"];
  const events = Array.from({ length: 35 }, (_, index) => ({
    title: titles[index % 7],
    start: `2026-10-${19 + (index % 5)}T${String(9 + ((index * 7) % 8)).padStart(2, "0")}:${index % 3 ? "00" : "30"}`,
    duration_minutes: [30, 60, 90, 120][index % 4],
    calendar: index % 6 ? "Work" : "Home",
  }));
  events.push({ title: "Conference", start: "2026-10-17", end: "2026-10-20" });
  const { view, inBothThemes } = await open(t, "list_events", WEEK, { events });
  await inBothThemes("crowded");
  const boxes = await view
    .locator(".chip")
    .evaluateAll((chips) => chips.map((chip) => chip.getBoundingClientRect().toJSON()));
  const overlap = (a, b) =>
    a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
  assert.ok(boxes.length > 36);
  assert.deepEqual(
    boxes.filter((a) => boxes.some((b) => a !== b && overlap(a, b))),
    [],
  );
});

test("keeps wall times in the week when the clocks go back", async (t) => {
  const events = [
    { title: "Before", start: "2026-10-24T09:00" },
    { title: "After", start: "2026-10-25T09:00" },
    { title: "Night train", start: "2026-10-24T22:00", end: "2026-10-25T06:00" },
    { title: "Repeated hour", start: "2026-10-25T02:45+02:00", end: "2026-10-25T02:15+01:00" },
  ];
  const { view, box, inBothThemes } = await open(t, "list_events", WEEK, { events });
  await inBothThemes("clock-change");
  assert.equal((await box(/^Before/)).y, (await box(/^After/)).y);
  assert.deepEqual(await view.getByRole("button", { name: "Night train" }).locator(".time").allInnerTexts(), [
    "22:00–…",
    "…–06:00",
  ]);
  assert.match(
    await view.getByRole("button", { name: "Repeated hour" }).getAttribute("title"),
    /02:45 \(UTC\+02:00\).*02:15 \(UTC\+01:00\)/,
  );
  assert.match(
    (await view.getByRole("button", { name: "Clock change" }).allInnerTexts()).join(),
    /^Sun 25\sClock change -1 hr$/,
  );
});

test("speaks the user's language, and becomes a list when narrow", async (t) => {
  const events = [
    { title: "運動会", start: "2026-10-21", calendar: "Home" },
    { title: "歯医者の定期検診とクリーニング", start: "2026-10-19T13:00", duration_minutes: 90, location: "駅前" },
    { title: "产品评审会议", start: "2026-10-20T11:00", location: "三楼会议室" },
    { title: "주간 회의", start: "2026-10-20T11:30" },
  ];
  const { page, view, inBothThemes } = await open(t, "list_events", WEEK, { events, locale: "ja-JP" });
  assert.deepEqual(await view.locator("nav").last().locator("button").allInnerTexts(), ["日", "週", "月"]);
  await inBothThemes("cjk");
  await page.setViewportSize({ width: 320, height: 900 });
  await view.locator(".list").getByRole("button", { name: "運動会" }).waitFor();
  assert.equal(await view.locator("html").evaluate((root) => root.scrollWidth), 320);
  await inBothThemes("narrow");
});

test("shows free slots beside the events, in the next week too", async (t) => {
  const { view, heading, inBothThemes } = await open(t, "find_free_time", { ...WEEK, duration_minutes: "60" });
  await view.getByRole("button", { name: "Quarterly review" }).waitFor();
  assert.equal(await view.locator(".slot .time").first().innerText(), "11:20–18:00");
  await inBothThemes("free");
  await view.getByRole("button", { name: "Next" }).click();
  await heading(/26 Oct/);
  assert.ok((await view.locator(".slot").count()) >= 5);
});

test("fetches every page, or says that it cannot", async (t) => {
  const options = { events: [{ title: "Daily", start: "2026-10-19T07:00", recurrence: "FREQ=DAILY" }] };
  const full = await open(t, "list_events", { ...WEEK, limit: 2 }, options);
  await full.view.getByRole("button", { name: "Daily" }).nth(6).waitFor();
  const { view } = await open(t, "list_events", { ...WEEK, limit: 2 }, { ...options, capabilities: {} });
  assert.equal(await view.getByRole("alert").innerText(), "Not all events are shown");
  assert.equal(await view.locator("nav").count(), 0);
});

test("never shows an outage as an empty week", async (t) => {
  const { view, folder } = await open(t, "list_events", WEEK);
  renameSync(folder, `${folder}-gone`);
  await view.getByRole("button", { name: "Next" }).click();
  assert.match(await view.getByRole("alert").innerText(), /no calendar could be read/);
  assert.equal(await view.locator(".hours").count(), 0);
});
