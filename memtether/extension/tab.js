import { asksForPrivacy, chatId, siteAt } from "./sites.js";
import { load, store } from "./storage.js";
import { Problem } from "./words.js";

export const PAGE_FILES = ["page/text.js", "page/editor.js", "page/drafts.js", "page/notice.js"];

/**
 * Runs in the page, so it can use nothing else from this file.
 * @param {string} url
 * @param {string} name
 * @param {unknown[]} values
 */
async function callInPage(url, name, values) {
  return location.href === url && [await Reflect.get(globalThis, name)(...values)];
}

/** A tab as it stood when the person acted in it. */
export class Tab {
  /** @param {chrome.tabs.Tab} tab */
  constructor(tab) {
    this.id = tab.id ?? chrome.tabs.TAB_ID_NONE;
    this.url = tab.url ?? "";
    this.incognito = tab.incognito;
    this.site = siteAt(this.url);
    this.chat = this.site ? chatId(this.site, this.url) : "";
  }

  /**
   * Call one of page/'s functions there, unless the tab has gone on to another page or chat.
   * @template {keyof PageTools} Name
   * @param {Name} name
   * @param {Parameters<PageTools[Name]>} values
   * @returns {Promise<Awaited<ReturnType<PageTools[Name]>>>}
   */
  async run(name, ...values) {
    const target = { tabId: this.id };
    await chrome.scripting.executeScript({ target, files: PAGE_FILES }).catch(() => {
      throw new Problem("closedPage");
    });
    const [frame] = await chrome.scripting.executeScript({
      target,
      args: [this.url, name, values],
      func: callInPage,
    });
    if (!frame?.result) throw new Problem("pageChanged");
    return frame.result[0];
  }

  async isTemporary() {
    if (this.incognito) return true;
    if (!this.site) return false;
    return asksForPrivacy(this.url) || (this.site.temporary ? this.run("shows", this.site.temporary) : false);
  }

  /** The site and the project, as the service takes them. A project chosen on a new chat passes to that chat alone. */
  async place() {
    const projects = (await load("projects")) ?? {};
    const chosenEarly = projects[this.#unnamedKey];
    let project = projects[this.#key];
    if (this.site && chosenEarly !== undefined) {
      if (this.chat && (await this.run("wasAwaited", this.site))) project ??= chosenEarly;
      await this.file(project);
    }
    return { site: this.site?.id, project };
  }

  /** @param {string | undefined} project */
  async file(project) {
    if (this.site && !this.chat) await this.run("awaitAddress", this.site);
    const { [this.#unnamedKey]: _, ...projects } = (await load("projects")) ?? {};
    await store("projects", project === undefined ? projects : { ...projects, [this.#key]: project });
  }

  get #unnamedKey() {
    return `tab:${this.id}:${this.url && new URL(this.url).host}`;
  }

  get #key() {
    return this.chat ? `${this.site?.id}:${this.chat}` : this.#unnamedKey;
  }
}

/** A tab's number means another tab after a restart. */
export async function forgetTabs() {
  const projects = Object.entries((await load("projects")) ?? {});
  await store("projects", Object.fromEntries(projects.filter(([key]) => !key.startsWith("tab:"))));
}
