// What the person really sent, which tells a chat that they are writing from one that they have only opened.

function watchDrafts() {
  /** The openings of the latest drafts, as they stood at an Enter or a click. @type {string[]} */
  let drafts = [];
  /** @type {HTMLElement | undefined} */
  let editor;

  /** @param {Event} event */
  function noteSending(event) {
    if (!event.isTrusted) return;
    editor = focusedEditor() ?? editor;
    if (event instanceof KeyboardEvent && (event.key !== "Enter" || event.isComposing)) return;
    const draft = editor?.isConnected ? openingOf(textIn(editor)) : "";
    if (draft) drafts = [draft, ...drafts.filter((each) => each !== draft).slice(0, 1)];
  }

  addEventListener("keydown", noteSending, true);
  addEventListener("pointerdown", noteSending, true);
  return () => drafts;
}

/**
 * Without what a site may change as it renders a message: spaces, Markdown, and our block's tags.
 * @param {string} text
 */
function openingOf(text) {
  const bare = text.replace(/<\/?memtether-memory[^>]*>|```\w*|^\s*\d+\.\s/gm, "");
  return (bare.replace(/[\s\p{P}\p{Sm}`]/gu, "") || bare.trim()).slice(0, 40);
}

/**
 * On a chat that has no address yet. Says when the tab has gone on to one that has.
 * @param {Site} site
 */
function awaitAddress(site) {
  if (globalThis.newChat?.isWaiting) return;
  const [drafts, shown] = [watchDrafts(), firstMessage(site)];
  const newChat = { isWaiting: true, openings: () => [...drafts(), shown].filter(Boolean) };
  globalThis.newChat = newChat;
  const timer = setInterval(() => {
    if (!location.pathname.match(site.path) || !firstMessage(site)) return;
    clearInterval(timer);
    newChat.isWaiting = false;
    if (chrome.runtime?.id) chrome.runtime.sendMessage("addressed");
  }, 500);
}

/**
 * Whether the open chat is the one that `awaitAddress` was called on.
 * @param {Site} site
 */
function wasAwaited(site) {
  return globalThis.newChat?.openings().includes(firstMessage(site)) ?? false;
}

/** @param {Site} site */
function firstMessage(site) {
  return openingOf(readTurns(site).find((turn) => turn.role === "user")?.text ?? "");
}
