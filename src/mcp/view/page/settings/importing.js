// Importing a file. What it would add is shown first.

import { act } from "../actions/writes.js";
import { h } from "../base/dom.js";
import { state, update } from "../base/state.js";
import { form, row, select } from "../parts/fields.js";
import { word } from "../words/words.js";
import { progressOf, typedIn } from "./saving.js";

/** In Base64 it has to fit into one message. */
const MAX_BYTES = 3_000_000;
const ENCODINGS = ["UTF-8", "windows-1252", "Shift_JIS", "GBK", "Big5", "EUC-KR", "windows-1251", "windows-1250"];

/** @param {File} file @returns {Promise<string>} */
function base64Of(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).replace(/^[^,]*,?/, ""));
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

export function importForm() {
  const writable = state.calendars
    .filter(({ is_writable }) => is_writable)
    .sort((a, b) => Number(Boolean(b.is_default && b.has_events)) - Number(Boolean(a.is_default && a.has_events)));
  const blank = {
    file: /** @type {File | undefined} */ (undefined),
    calendar: writable[0]?.full_name ?? "",
    encoding: "UTF-8",
    order: "",
  };
  const [{ file, calendar, encoding, order }, set] = typedIn("import", blank);
  const fail = (/** @type {import("../base/host.js").Trouble} */ trouble) =>
    update({ setting: { section: "import", trouble } });
  const run = () => {
    if (!file || file.size > MAX_BYTES) return fail({ kind: "tooLarge" });
    update({ setting: undefined });
    const given = {
      name: file.name,
      calendar,
      encoding: encoding === "UTF-8" ? undefined : encoding,
      date_order: order || undefined,
    };
    base64Of(file).then(
      (base64) => act({ tool: "view_import", given: { ...given, base64 }, asksFirst: "always" }),
      (error) => fail({ kind: "invalid", particulars: error.message }),
    );
  };
  const onchange = (/** @type {Event} */ { target }) =>
    set("file")(/** @type {HTMLInputElement} */ (target).files?.[0]);
  return form(
    { label: "importFile", run, above: [progressOf("import")] },
    row(word("file"), h("input", { type: "file", required: true, accept: ".ics,.vcs,.zip,.eml,.csv,.vcf", onchange })),
    row(
      word("calendar"),
      select(
        writable.map(({ full_name = "", label = "" }) => [full_name, label]),
        calendar,
        set("calendar"),
      ),
    ),
    row(
      word("encoding"),
      select(
        ENCODINGS.map((label) => [label, label]),
        encoding,
        set("encoding"),
      ),
    ),
    row(
      word("dateOrder"),
      select(
        [
          ["", "–"],
          ["dmy", word("dayFirst")],
          ["mdy", word("monthFirst")],
        ],
        order,
        set("order"),
      ),
    ),
  );
}
