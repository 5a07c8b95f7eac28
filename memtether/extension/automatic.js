// Saving after every reply. A site is watched only while its switch is on and the browser grants access to it.

import { saveChat } from "./actions.js";
import { accessTo, SITES } from "./sites.js";
import { load, store } from "./storage.js";
import { PAGE_FILES } from "./tab.js";

/** @import { Tab } from "./tab.js" */

const WATCHER_FILES = [...PAGE_FILES, "page/watch.js"];

/** @param {Site} site */
export async function isAutomatic(site) {
  return Boolean((await load("automatic"))?.includes(site.id)) && chrome.permissions.contains(accessTo(site));
}

/**
 * The popup asks for access, since only a click may.
 * @param {Site} site
 * @param {boolean} on
 */
export async function setAutomatic(site, on) {
  const others = ((await load("automatic")) ?? []).filter((id) => id !== site.id);
  await store("automatic", on ? [...others, site.id] : others);
  await placeWatchers();
}

export function placeWatchers() {
  return navigator.locks.request("watchers", async () => {
    await chrome.scripting.unregisterContentScripts();
    for (const site of SITES) {
      if (!(await isAutomatic(site))) continue;
      const matches = accessTo(site).origins;
      await chrome.scripting.registerContentScripts([{ id: site.id, matches, js: WATCHER_FILES }]);
      const open = await chrome.tabs.query({ url: matches, discarded: false });
      const watch = open.map(({ id = 0 }) =>
        chrome.scripting.executeScript({ target: { tabId: id }, files: WATCHER_FILES }),
      );
      void Promise.allSettled(watch); // a tab that is frozen, or shows an error, is watched when it next loads
    }
  });
}

/**
 * A chat with no address of its own counts as temporary, so a site that changes its marks is saved less, not more.
 * @param {Tab} tab
 */
export async function saveAfterReply(tab) {
  const isWanted = tab.site && tab.chat && (await isAutomatic(tab.site)) && !(await tab.isTemporary());
  return isWanted ? saveChat(tab, true) : undefined;
}
