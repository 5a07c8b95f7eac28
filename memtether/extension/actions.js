// What the popup, the shortcut and the context menu do.

import { call } from "./service.js";
import { Problem, t } from "./words.js";

/** @import { Tab } from "./tab.js" */

/** @param {Tab} tab */
export async function addMemory(tab) {
  const text = await tab.run("readDraft");
  if (text === null) throw new Problem("noEditor");
  const block = await call("block", { ...(await tab.place()), text, temporary: await tab.isTemporary() });
  return block ? insert(tab, block) : { text: t("nothingRelevant") };
}

/**
 * @param {Tab} tab
 * @param {number} episode
 */
export async function addHandoff(tab, episode) {
  if ((await tab.run("readDraft")) === null) throw new Problem("noEditor");
  return insert(tab, await call("handoff", { site: tab.site?.id, episode }));
}

/**
 * @param {Tab} tab
 * @param {string} block
 * @returns {Promise<Outcome>}
 */
async function insert(tab, block) {
  const isThere = await tab.run("insertBlock", block);
  return isThere ? { text: t("added") } : { text: t("notTaken"), problem: "notTaken", block };
}

/**
 * @param {Tab} tab
 * @returns {Promise<Outcome>}
 */
export async function saveChat(tab, automatic = false) {
  if (!tab.site) throw new Problem("noChat");
  const turns = await tab.run("readTurns", tab.site);
  if (!turns.some((turn) => turn.role === "user")) throw new Problem("noChat");
  const saved = await call("chat", { ...(await tab.place()), id: tab.chat, turns, automatic });
  if (saved.paused) return { text: t("paused"), problem: "paused" };
  const lacksReplies = !turns.some((turn) => turn.role === "assistant");
  const notes = [
    saved.messages + saved.replies ? t("saved", saved.messages, saved.replies) : t("nothingNew"),
    saved.moved && t("moved"),
    saved.earlier && t("earlier", saved.earlier),
    lacksReplies && t("noReplies"),
  ];
  return { text: notes.filter(Boolean).join(" "), ...(lacksReplies && { problem: "noChat" }) };
}

/**
 * @param {Tab} tab
 * @param {string} [text] From the context menu, which also reaches frames and PDFs.
 */
export async function saveSelection(tab, text) {
  const selected = text ?? (await tab.run("readSelection"));
  if (!selected.trim()) throw new Problem("noSelection");
  await call("selection", { ...(await tab.place()), text: selected });
  return { text: t("remembered") };
}
