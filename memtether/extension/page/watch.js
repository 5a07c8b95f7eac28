// Says when a reply has ended to a message that the person really sent. A script cannot forge a key or a click, so
// neither turns that a page makes up nor the opening of an old chat leads to a save.

/** @param {Site} site */
function watchReplies(site) {
  const LOOK_MS = 1000;
  const drafts = watchDrafts();
  let [hasChanged, seen, reported] = [false, "", ""];

  /** Not every site marks a reply as under way, so it must also be the same at two looks. */
  function look() {
    if (!hasChanged || !drafts().length || (site.busy && shows(site.busy))) return;
    const turns = readTurns(site);
    const [asked, last] = [turns.findLast((turn) => turn.role === "user"), turns.at(-1)];
    const state = JSON.stringify([location.pathname, turns.length, asked, last]);
    hasChanged = state !== seen;
    seen = state;
    if (hasChanged || state === reported || last?.role !== "assistant" || !last.text) return;
    if (!drafts().includes(openingOf(asked?.text ?? ""))) return;
    reported = state;
    if (chrome.runtime?.id) chrome.runtime.sendMessage("replied"); // it has no id once it is reloaded or removed
  }

  const changes = { subtree: true, childList: true, characterData: true };
  new MutationObserver(() => {
    hasChanged = true;
  }).observe(document, changes);
  setInterval(look, LOOK_MS);
}

if (!globalThis.isWatching) {
  globalThis.isWatching = true;
  chrome.runtime.sendMessage("site").then(watchReplies);
}
