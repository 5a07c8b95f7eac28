// Every way in. A page has none. A content script may only ask for its site's row, or say that a reply has ended or
// that a chat has got its address.

import { addHandoff, addMemory, saveChat, saveSelection } from "./actions.js";
import { isAutomatic, placeWatchers, saveAfterReply, setAutomatic } from "./automatic.js";
import { call, pair, unpair } from "./service.js";
import { forgetTabs, Tab } from "./tab.js";
import { Problem, t } from "./words.js";

const TICK_MS = 5000;

async function setUp() {
  await chrome.contextMenus.removeAll();
  chrome.contextMenus.create({ id: "selection", title: t("menuSelection"), contexts: ["selection"] });
  await Promise.all([forgetTabs(), placeWatchers()]);
}

chrome.runtime.onInstalled.addListener(setUp);
chrome.runtime.onStartup.addListener(setUp);
chrome.permissions.onAdded.addListener(placeWatchers);
chrome.permissions.onRemoved.addListener(placeWatchers);

chrome.commands.onCommand.addListener(async (_, active) => {
  if (!active) return;
  const tab = new Tab(active);
  await announce(tab, await addMemory(tab).catch(failure));
});

chrome.contextMenus.onClicked.addListener(async (click, active) => {
  if (!active) return;
  const tab = new Tab(active);
  const withLineBreaks = click.frameId ? "" : await tab.run("readSelection").catch(() => "");
  await announce(tab, await saveSelection(tab, withLineBreaks || click.selectionText).catch(failure));
});

chrome.runtime.onMessage.addListener((request, sender, respond) => {
  if (sender.url === chrome.runtime.getURL("popup.html")) answerPopup(request).catch(failure).then(respond);
  else if (sender.tab && sender.frameId === 0) answerWatcher(request, new Tab(sender.tab)).then(respond);
  else return false;
  return true;
});

/**
 * @param {PopupRequest} request
 * @returns {Promise<Outcome>}
 */
async function answerPopup(request) {
  const [active] = await chrome.tabs.query({ active: true, currentWindow: true });
  if (!active) throw new Problem("closedPage");
  const tab = new Tab(active);
  switch (request.kind) {
    case "state":
      return { text: "", state: await stateOf(tab) };
    case "pair":
      await pair(request.address, request.code);
      return { text: t("paired") };
    case "unpair": {
      const isTold = await unpair();
      await placeWatchers();
      return { text: t(isTold ? "unpairedNow" : "unpairedHere") };
    }
    case "addMemory":
      return addMemory(tab);
    case "addHandoff":
      return addHandoff(tab, request.episode);
    case "saveChat":
      return saveChat(tab);
    case "saveSelection":
      return saveSelection(tab);
    case "file":
      await tab.file(request.project);
      return { text: t("filed") };
    case "automatic":
      if (tab.site) await setAutomatic(tab.site, request.on);
      return { text: "" };
  }
}

/**
 * @param {Tab} tab
 * @returns {Promise<PopupState>}
 */
async function stateOf(tab) {
  return {
    overview: await call("overview", {}),
    site: tab.site,
    project: (await tab.place()).project ?? "",
    automatic: tab.site ? await isAutomatic(tab.site) : false,
    temporary: await tab.isTemporary(),
    hasSelection: await tab.run("readSelection").then(Boolean, () => false),
  };
}

/**
 * @param {unknown} request
 * @param {Tab} tab
 */
async function answerWatcher(request, tab) {
  if (request === "site") return tab.site;
  if (request === "addressed") await tab.place().catch(failure); // before a reload makes the page forget
  const outcome = request === "replied" ? await saveAfterReply(tab).catch(failure) : undefined;
  if (outcome) await (outcome.problem && outcome.problem !== "paused" ? announce : mark)(tab, outcome);
  return undefined;
}

/**
 * @param {Error} error
 * @returns {Outcome}
 */
function failure(error) {
  if (!(error instanceof Problem)) console.error(error);
  return { text: error.message, problem: error.name };
}

/**
 * On the toolbar's button, which works even where the page is closed to extensions.
 * @param {Tab} tab
 * @param {Outcome} outcome
 */
async function mark({ id: tabId }, { text, problem }) {
  await chrome.action.setBadgeBackgroundColor({ tabId, color: problem ? "#b42318" : "#0f766e" });
  await chrome.action.setBadgeText({ tabId, text: problem ? "!" : "✓" });
  // A tick that stayed would seem to say that the next chat in this tab is saved too.
  if (!problem) setTimeout(() => chrome.action.setBadgeText({ tabId, text: "" }).catch(console.warn), TICK_MS);
  await chrome.action.setTitle({ tabId, title: `MemTether: ${text}` });
}

/**
 * @param {Tab} tab
 * @param {Outcome} outcome
 */
async function announce(tab, outcome) {
  await mark(tab, outcome);
  await tab.run("showNotice", `MemTether: ${outcome.text}`, Boolean(outcome.problem)).catch(console.warn);
}
