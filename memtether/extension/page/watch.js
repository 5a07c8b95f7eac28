// Says when a reply has ended to a message that the person really sent. A script cannot forge a key or a click, so
// neither turns that a page makes up nor the opening of an old chat leads to a save.

/** @param {Site} site */
function watchReplies(site) {
  const LOOK_MS = 1000;
  /** The openings of the latest drafts, as they stood at an Enter or a click. @type {string[]} */
  let drafts = [];
  /** @type {HTMLElement | undefined} */
  let editor;
  let [hasChanged, seen, reported] = [false, "", ""];

  /** @param {Event} event */
  function noteSending(event) {
    if (!event.isTrusted) return;
    editor = focusedEditor() ?? editor;
    if (event instanceof KeyboardEvent && (event.key !== "Enter" || event.isComposing)) return;
    const draft = editor?.isConnected ? openingOf(textIn(editor)) : "";
    if (draft) drafts = [draft, ...drafts.filter((each) => each !== draft).slice(0, 1)];
  }

  /** Not every site marks a reply as under way, so it must also be the same at two looks. */
  function look() {
    if (!hasChanged || !drafts.length || (site.busy && shows(site.busy))) return;
    const turns = readTurns(site);
    const [asked, last] = [turns.findLast((turn) => turn.role === "user"), turns.at(-1)];
    const state = JSON.stringify([location.pathname, turns.length, asked, last]);
    hasChanged = state !== seen;
    seen = state;
    if (hasChanged || state === reported || last?.role !== "assistant" || !last.text) return;
    if (!drafts.includes(openingOf(asked?.text ?? ""))) return;
    reported = state;
    if (chrome.runtime?.id) chrome.runtime.sendMessage("replied"); // it has no id once it is reloaded or removed
  }

  addEventListener("keydown", noteSending, true);
  addEventListener("pointerdown", noteSending, true);
  const changes = { subtree: true, childList: true, characterData: true };
  new MutationObserver(() => {
    hasChanged = true;
  }).observe(document, changes);
  setInterval(look, LOOK_MS);
}

/**
 * Without what a site may change as it renders a message: spaces, Markdown, and our block's tags.
 * @param {string} text
 */
function openingOf(text) {
  const bare = text.replace(/<\/?memtether-memory[^>]*>|```\w*|^\s*\d+\.\s/gm, "");
  return (bare.replace(/[\s\p{P}\p{Sm}`]/gu, "") || bare.trim()).slice(0, 40);
}

if (!globalThis.isWatching) {
  globalThis.isWatching = true;
  chrome.runtime.sendMessage("site").then(watchReplies);
}
