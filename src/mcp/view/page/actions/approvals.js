// Keeping the waiting cards true: another front may ask, or answer.

import { host, troubleOf } from "../base/host.js";
import { state } from "../base/state.js";
import { reload } from "./loading.js";
import { amend, callApprovals, newCard, setCards } from "./writes.js";

/** @import { Card } from "../base/state.js" */

/** @param {Card} card */
function settle({ key }) {
  const card = state.cards.find((other) => other.key === key);
  if (card?.phase !== "waiting" || card.isBusy) return;
  amend(key, { phase: "answered" });
  reload({ isQuiet: true });
}

/** A failure is passed over, since whatever the person does next reports a server that has stopped. */
export async function checkApprovals() {
  const before = state.cards;
  const shown = before.filter(({ phase, account }) => phase === "waiting" && account);
  if (!host.isAbsent) {
    for (const card of shown) {
      const asked = callApprovals({ approval: card.account?.approval, seal: card.seal });
      await asked.catch((error) => troubleOf(error).kind === "notFound" && settle(card));
    }
    return;
  }
  const all = await callApprovals({}).catch(() => undefined);
  // The answer may be older than what the person has done meanwhile.
  if (!all || state.cards !== before || before.some(({ isBusy }) => isBusy)) return;
  for (const card of shown) if (all.every(({ approval }) => approval !== card.account?.approval)) settle(card);
  const added = all.filter(({ approval }) => shown.every((card) => card.account?.approval !== approval));
  if (added.length > 0) setCards([...state.cards, ...added.map((account) => newCard({ phase: "waiting", account }))]);
}
