// The real binary, with a temporary home folder and a stopped clock.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

export const binary = process.env.CALENDAR_MCP_BINARY;
export const samples = join(import.meta.dirname, "../../samples");

// A test's hooks run in the order given, so its servers would still be writing when one of them removed its home.
const homes = mkdtempSync(join(tmpdir(), "calendar-"));
process.once("exit", () => rmSync(homes, { recursive: true, force: true, maxRetries: 5 }));

export function newHome(test, zone = "Europe/Berlin") {
  const path = mkdtempSync(join(homes, "home-"));

  const env = {
    HOME: path,
    CALENDAR_MCP_HOME: path,
    CALENDAR_MCP_SYSTEM_CALENDAR: "off",
    CALENDAR_MCP_NOW: "2026-10-20T09:20:00Z",
    TZ: zone,
    // This computer's keychain is out of reach.
    DBUS_SESSION_BUS_ADDRESS: `unix:path=${path}/no-bus`,
  };
  const run = (...given) => execFileSync(binary, given, { env, encoding: "utf8" }).trim();
  return {
    path,
    env,
    run,
    async overHttp(...flags) {
      const server = spawn(binary, ["--http", "0", ...flags], { env });
      test.after(() => server.kill());
      const [note] = await once(createInterface(server.stderr), "line");
      return /http:\S+/.exec(note)[0];
    },
  };
}
