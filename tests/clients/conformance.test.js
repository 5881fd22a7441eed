// The official conformance suite, all of it. A check may fail only for want of the suite's own fixtures.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { newHome, samples } from "./home.js";

const REQUIRED = [
  "caching",
  "completion-complete",
  "dns-rebinding-protection",
  "http-header-validation",
  "logging-set-level",
  "ping",
  "prompts-list",
  "resources-list",
  "sep-2164-resource-not-found",
  "server-initialize",
  "server-session-lifecycle",
  "server-sse-multiple-streams",
  "server-stateless",
  "tools-list",
];
/** Scenarios that call a tool or prompt, or read a resource, that only the suite's sample server has. */
const ON_FIXTURES =
  /^(tools-call|prompts-get|resources-(read|templates-read|subscribe|unsubscribe)|elicitation|json-schema|http-custom-header|tasks|input-required-result)/;
const FIXTURE_TOOL = /^Not testable: server does not list the diagnostic tool/;

test("conformance", async (t) => {
  const home = newHome(t);
  const [url, results] = [await home.overHttp("--no-auth", "--source", samples), join(home.path, "results")];
  const suite = join(import.meta.dirname, "node_modules/.bin/conformance");
  await once(spawn(suite, ["server", "--url", url, "--suite", "all", "-o", results], { stdio: "ignore" }), "exit");

  const passed = [];
  for (const folder of readdirSync(results)) {
    const scenario = /^server-(.*)-\d{4}-\d\d-\d\dT/.exec(folder)[1];
    if (ON_FIXTURES.test(scenario)) continue;
    const checks = JSON.parse(readFileSync(join(results, folder, "checks.json")));
    const failed = checks.filter(
      ({ status, errorMessage }) => status === "FAILURE" && !FIXTURE_TOOL.test(errorMessage),
    );
    assert.deepEqual(failed, [], scenario);
    if (checks.some(({ status }) => status === "SUCCESS")) passed.push(scenario);
  }
  assert.deepEqual(
    REQUIRED.filter((scenario) => !passed.includes(scenario)),
    [],
  );
  t.diagnostic(`passed: ${passed.join(", ")}`);
});
