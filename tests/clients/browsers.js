// The view in Chromium and Firefox, under the official host bridge, against the real binary.
// CHROMIUM and FIREFOX name the browsers if they are not on the PATH. SCREENSHOTS names a folder for pictures.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { buildSync } from "esbuild";
import { chromium, firefox } from "playwright-core";
import { binary, newHome, samples } from "./home.js";

const MIME_TYPE = "text/html;profile=mcp-app";
const hostPage = buildSync({ entryPoints: [join(import.meta.dirname, "host-page.js")], bundle: true, write: false });
const python = join(samples, "../.cache/venv/bin/python");
const onThePath = (name) => execFileSync("which", [name], { encoding: "utf8" }).trim();
const scratch = mkdtempSync(join(tmpdir(), "browsers-"));
// The browsers' own zone is far from the user's, and must not matter. Their proxy keeps them off the network.
const env = { ...process.env, HOME: scratch, TZ: "Pacific/Auckland" };
const browsers = {
  chromium: await chromium.launch({
    executablePath: process.env.CHROMIUM ?? onThePath("chromium"),
    args: ["--disable-quic", "--disable-background-networking", "--proxy-server=127.0.0.1:9"],
    env,
  }),
  // Playwright is held at a version that speaks only the commands which Debian's Firefox knows.
  firefox: await firefox.launch({
    channel: "moz-firefox",
    executablePath: process.env.FIREFOX ?? onThePath("firefox-esr"),
    firefoxUserPrefs: {
      "network.proxy.type": 1,
      ...Object.fromEntries(
        ["http", "ssl"].flatMap((kind) => [
          [`network.proxy.${kind}`, "127.0.0.1"],
          [`network.proxy.${kind}_port`, 9],
        ]),
      ),
    },
    env,
  }),
};
after(async () => {
  await Promise.all(Object.values(browsers).map((browser) => browser.close()));
  rmSync(scratch, { recursive: true, force: true });
});

async function play(stage, body) {
  await body(stage).finally(() => assert.deepEqual(stage.faults, []));
}

/** `body` gets a `Stage`. */
export function inEachBrowser(name, body) {
  for (const browser of Object.keys(browsers)) test(`${name} (${browser})`, (t) => play(new Stage(t, browser), body));
}

/** For what does not depend on the browser, and takes long. */
export function inChromium(name, body) {
  test(`${name} (chromium)`, (t) => play(new Stage(t, "chromium"), body));
}

/** Waits until `read` gives `expected`. */
export async function eventually(read, expected) {
  for (let tries = 150; ; tries--) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (tries === 0) throw error;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}

/** The sample calendars, a server on them, and the pages that show its results. */
class Stage {
  constructor(test, browser) {
    Object.assign(this, {
      test,
      browser,
      faults: [],
      home: newHome(test),
      source: "type = 'folder'\npath = 'samples'",
    });
    this.folder = join(this.home.path, "samples");
    cpSync(samples, this.folder, { recursive: true });
    this.configure("");
  }

  configure(settings) {
    writeFileSync(join(this.home.path, "config.toml"), `${settings}\n[[source]]\nname = 'mine'\n${this.source}`);
  }

  /** Takes the place of the samples. Returns a function that calls the methods of `Cyrus` in cyrus.py. */
  async useCyrus(settings) {
    const cwd = join(import.meta.dirname, "..");
    const cyrus = spawn(python, ["-m", "stand_ins.serve_cyrus"], { cwd, stdio: ["pipe", "pipe", "inherit"] });
    this.test.after(() => cyrus.stdin.end());
    const lines = createInterface(cyrus.stdout)[Symbol.asyncIterator]();
    const reply = async () => JSON.parse((await lines.next()).value);
    const { url, user, password } = await reply();
    this.home.env.PASSWORD = password;
    this.account = { url, user, password };
    this.source = `type = 'caldav'\nurl = '${url}'\nusername = '${user}'\npassword_env = 'PASSWORD'`;
    this.configure(`default_calendar = 'First'\n${settings}`);
    return (...request) => {
      cyrus.stdin.write(`${JSON.stringify(request)}\n`);
      return reply();
    };
  }

  async connect() {
    if (this.client) return this.client;
    const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: [MIME_TYPE] } };
    this.client = new Client({ name: "test", version: "0" }, { capabilities: { extensions } });
    await this.client.connect(new StdioClientTransport({ command: binary, env: this.home.env }));
    this.test.after(() => this.client.close());
    return this.client;
  }

  async call(name, given) {
    const result = await (await this.connect()).callTool({ name, arguments: given });
    assert.ok(!result.isError, result.content[0].text);
    return result.structuredContent;
  }

  async add(events) {
    for (let first = 0; first < events.length; first += 100) {
      await this.call("create_events", { calendar: "Work", events: events.slice(first, first + 100) });
    }
  }

  /** The events with this title in October. */
  async find(query) {
    const days = { start_date: "2026-10-01", end_date: "2026-10-31" };
    return (await this.call("search_events", { query, expand: true, ...days })).events;
  }

  /** Each as its day, start and end. */
  async timesOf(title) {
    return (await this.find(title)).map(({ start, end }) => `${start.slice(8, 16)}-${end.slice(11, 16)}`);
  }

  async inFull(title) {
    return (await this.call("get_event", { id: (await this.find(title))[0].id })).event;
  }

  async newPage(width) {
    const page = await browsers[this.browser].newPage({ viewport: { width, height: 900 } });
    page.setDefaultTimeout(Number(process.env.PATIENCE_MS ?? 15_000));
    const { faults } = this;
    page.on("pageerror", (error) => faults.push(error.message));
    page.on(
      "request",
      (request) => /^http:\/\/127\.0\.0\.1:|^about:/.test(request.url()) || faults.push(request.url()),
    );
    this.test.after(() => page.close());
    return page;
  }

  /** Shows a tool's result. The host makes each of the view's calls once `gate` has returned, and answers after `afterwards`. */
  async open(
    tool,
    given,
    { locale = "en-GB", width = 900, theme = "light", maxHeight, tools = true, gate, afterwards } = {},
  ) {
    const client = await this.connect();
    const uri = (await client.listTools()).tools.find(({ name }) => name === tool)._meta.ui.resourceUri;
    const [{ text: html, mimeType }] = (await client.readResource({ uri })).contents;
    assert.equal(mimeType, MIME_TYPE);
    const page = await this.newPage(width);
    await page.exposeFunction("callServer", async (params) => {
      await gate?.();
      const result = await client.callTool(JSON.parse(params));
      await afterwards?.(JSON.parse(params));
      return JSON.stringify(result);
    });
    await page.addScriptTag({ content: hostPage.outputFiles[0].text });
    const result = await client.callTool({ name: tool, arguments: given });
    const hostContext = { theme, locale, containerDimensions: maxHeight && { maxHeight } };
    const capabilities = tools ? { serverTools: {}, openLinks: {}, updateModelContext: { text: {} } } : {};
    const all = JSON.stringify({ html, given, result, hostContext, capabilities });
    await page.evaluate((all) => window.showView(JSON.parse(all)), all);
    const shown = this.shown(page, page.frameLocator("iframe"), page.locator("iframe"));
    await shown.view.locator("h1, .notice, .card").first().waitFor();
    if (!gate) await shown.settled();
    return shown;
  }

  /** The page that the `view` command serves, from a terminal. The page loses as many replies to writes as `window.losses` says. */
  async openAlone({ width = 1280, locale = "en-GB", theme, hash = "" } = {}) {
    const command = ["-c", "import pty, sys; pty.spawn(sys.argv[1:])", binary, "view", "--no-open"];
    const server = spawn(python, command, { env: this.home.env });
    this.test.after(() => server.kill());
    let [printed, asked] = ["", 0];
    server.stdout.on("data", (bytes) => {
      printed += bytes;
    });
    const [[url], page] = await Promise.all([once(createInterface(server.stdout), "line"), this.newPage(width)]);
    if (theme) await page.emulateMedia({ colorScheme: theme });
    await page.addInitScript((language) => {
      Object.defineProperty(navigator, "language", { value: language });
      const fetch = window.fetch;
      window.fetch = async (path, call) => {
        const response = await fetch(path, call);
        if (call.body.includes('"attempt"') && window.losses-- > 0) throw new TypeError("lost");
        return response;
      };
    }, locale);
    await page.goto(url + hash);
    const shown = this.shown(page, page, page);
    await shown.settled();
    /** Answers the terminal's next question, and returns it. */
    const answer = async (text) => {
      const questions = () => printed.match(/The Settings page asks.*y\/N/g) ?? [];
      await eventually(() => questions().length, ++asked);
      server.stdin.write(`${text}\n`);
      return questions().at(-1);
    };
    return { ...shown, url, answer };
  }

  shown(page, view, frame) {
    const button = (name, within = view) => within.getByRole("button", { name, exact: true }).first();
    return {
      page,
      view,
      button,
      heading: (name) => view.getByRole("heading", { name }).waitFor(),
      card: (name) => view.getByRole("group", { name }),
      async settled() {
        await view.locator('main[aria-busy="false"]').waitFor();
        await page.waitForTimeout(150);
      },
      /** Where the parts are in the view's own window. */
      boxes: (selector) =>
        view.locator(selector).evaluateAll((all) =>
          all.map((each) => {
            const { left, right, top, bottom, width, height } = each.getBoundingClientRect();
            return { left, right, top, bottom, width, height, text: each.textContent };
          }),
        ),
      /** Sets fields by their labels. */
      async fill(values, within = view.getByRole("dialog")) {
        for (const [label, value] of Object.entries(values)) {
          const field = within.getByLabel(label, { exact: true }).first();
          if (typeof value === "boolean") await field.setChecked(value);
          else if (await field.evaluate(({ tagName }) => tagName === "SELECT"))
            await field.selectOption({ label: value });
          else await field.fill(value);
        }
      },
      chip: (title) => view.locator(".chip, .task button", { hasText: title }).first(),
      /** Drags a part by whole columns and hours. */
      async drag(selector, days, hours, meanwhile) {
        await view.locator('main[aria-busy="false"]').waitFor();
        await view.locator(selector).first().scrollIntoViewIfNeeded();
        const [part, column, hour] = await Promise.all(
          [selector, ".column", ".scale > div"].map((each) => view.locator(each).first().boundingBox()),
        );
        const [x, y] = [part.x + part.width / 2, part.y + part.height / 2];
        await page.mouse.move(x, y);
        await page.mouse.down();
        await page.mouse.move(x + days * column.width, y + hours * hour.height, { steps: 4 });
        await meanwhile?.();
        await page.mouse.up();
      },
      focused: () =>
        view
          .locator("html")
          .evaluate(
            ({ ownerDocument: { activeElement } }) =>
              activeElement.ariaLabel ?? activeElement.title.replaceAll("\n", ", "),
          ),
      picture: async (name) => {
        if (!process.env.SCREENSHOTS) return;
        await page.waitForTimeout(300);
        await frame.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${this.browser}.png`) });
      },
    };
  }
}
