// The sources with their state, and adding one.

import { h } from "../base/dom.js";
import { troubleNotice } from "../parts/controls.js";
import { check, form, group, input, row, select } from "../parts/fields.js";
import { word, wordOr } from "../words/words.js";
import { isSaving, progressOf, saveSetting, typedIn } from "./saving.js";

/** @import { Source } from "../server.js" */

const SECRET = { required: true, autocomplete: "new-password" };

/** @param {Source} source */
export function sourceOf({ name, kind = "", problem, takes_secret }) {
  const section = `secret ${name}`;
  const [{ secret }, set] = typedIn(section, { secret: "" });
  const run = () => saveSetting(section, { change: "secret", source: name, secret }, kind === "ics");
  return h(
    "div.source",
    { key: section },
    h("p", {}, h("b", {}, h("bdi", {}, name)), ` · ${wordOr(kind)}`, !problem && ` · ${word("works")}`),
    problem && troubleNotice(problem, true),
    problem &&
      takes_secret &&
      form(
        { label: "save", key: section, run, isBusy: isSaving() },
        row(word("newSecret"), input("password", secret, set("secret"), SECRET)),
      ),
    progressOf(section),
  );
}

export function newSource() {
  const blank = {
    type: "caldav",
    name: "",
    url: "",
    username: "",
    password: "",
    path: "",
    in_a_file: false,
    blocks_time: true,
  };
  const [{ type, name, url, username, password, path, in_a_file, blocks_time }, set] = typedIn("source", blank);
  const required = { required: true, autocomplete: "off", spellcheck: "false" };
  const own =
    type === "folder"
      ? { path }
      : type === "ics"
        ? { url, blocks_time, in_a_file }
        : { url, username, password, in_a_file };
  const run = () => saveSetting("source", { change: "add_source", source: { type, name, ...own } }, true);
  return form(
    { label: "add", key: "add source", run, isBusy: isSaving(), above: [progressOf("source")] },
    row(
      word("kind"),
      select(
        ["caldav", "ics", "folder"].map((each) => [each, wordOr(each)]),
        type,
        set("type"),
      ),
    ),
    row(word("name"), input("text", name, set("name"), required)),
    type === "folder" && row(word("folder"), input("text", path, set("path"), required)),
    type !== "folder" &&
      row(
        word(type === "ics" ? "address" : "server"),
        input("text", url, set("url"), {
          ...required,
          placeholder: type === "ics" ? "webcal://…" : "caldav.icloud.com",
        }),
      ),
    type === "caldav" && [
      row(word("userName"), input("text", username, set("username"), required)),
      row(word("password"), input("password", password, set("password"), SECRET)),
    ],
    type !== "folder" &&
      group(
        "",
        type === "ics" && check(word("blocksTime"), blocks_time, set("blocks_time")),
        check(word("inAFile"), in_a_file, set("in_a_file")),
      ),
  );
}
