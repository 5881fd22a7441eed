// The dialog that a click on an event opens.

/** The host opens a link, and only a web link. @param {string | undefined} url */
function linkTo(url) {
  if (!url || !host.capabilities.openLinks || !/^https?:\/\//i.test(url)) return url;
  const link = button("link", url, () => request("ui/open-link", { url }).catch(() => link.replaceWith(url)), url);
  return link;
}

/** @param {Item} item */
function factsOf(item) {
  const people = item.attendees?.map(({ name, email, response }) =>
    [name ? `${name} <${email ?? ""}>` : email, replyWord(response)].filter(Boolean).join(" · "),
  );
  const reminders = item.reminders?.map((before) => minutesText(-before, { signDisplay: "exceptZero" }));
  /** @type {[string, Node | string | undefined][]} */
  const facts = [
    [word("calendar"), item.calendar],
    [word("location"), item.location],
    [word("repeats"), item.recurrence],
    [word("reminders"), reminders?.join(", ")],
    [word("organizer"), item.organizer],
    [word("attendees"), people?.join("\n")],
    [word("link"), linkTo(item.meeting_url)],
    [word("link"), item.url === item.meeting_url ? undefined : linkTo(item.url)],
    [word("notes"), item.notes],
  ];
  const rows = facts.flatMap(([label, value]) =>
    value ? [element("dt", "", label), element("dd", "", element("bdi", "", value))] : [],
  );
  return element("dl", "", ...rows);
}

/** @param {Item} item */
async function showDetails(item) {
  const facts = factsOf(item);
  const dialog = element(
    "dialog",
    "",
    element("h2", "", element("bdi", "", titleOf(item))),
    element("p", "", [whenOf(item), replyWord(item.status)].filter(Boolean).join(" · ")),
    facts,
    button("control", "close", () => dialog.close(), word("close")),
  );
  dialog.ariaLabel = titleOf(item);
  dialog.style.setProperty("--tint", colorOf(item));
  dialog.addEventListener("close", () => dialog.remove());
  dialog.setAttribute("closedby", "any");
  document.body.appendChild(dialog).showModal();
  if (!item.id || !host.capabilities.serverTools) return;
  try {
    facts.replaceWith(factsOf({ ...item, ...(await callTool("get_event", { id: item.id })).event }));
  } catch (error) {
    facts.after(notice(error));
  }
}

/** @param {unknown} problem */
function notice(problem) {
  const made = element("p", "notice", problem instanceof Error ? problem.message : String(problem));
  made.role = "alert";
  return made;
}
