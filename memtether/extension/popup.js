import { accessTo } from "./sites.js";
import { t } from "./words.js";

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
function field(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new TypeError(`popup.html has no ${kind.name} named ${id}.`);
  return found;
}

/** @param {string} id */
const part = (id) => field(id, HTMLElement);
const automatic = field("automatic", HTMLInputElement);
const episode = field("episode", HTMLSelectElement);
const project = field("project", HTMLSelectElement);

/**
 * @param {PopupRequest} request
 * @returns {Promise<Outcome>}
 */
const ask = (request) => chrome.runtime.sendMessage(request);

/** @param {Outcome} outcome */
function report({ text, problem, block }) {
  part("status").textContent = text;
  part("status").classList.toggle("problem", Boolean(problem));
  part("copy").hidden = !block;
  field("block", HTMLTextAreaElement).value = block ?? "";
  if (problem === "noChat") part("saveSelection").hidden = false;
}

/** @param {PopupRequest} request */
async function act(request) {
  const buttons = document.querySelectorAll("button");
  report({ text: "" });
  for (const button of buttons) button.disabled = true;
  const outcome = await ask(request);
  for (const button of buttons) button.disabled = false;
  if (!outcome.problem && (request.kind === "pair" || request.kind === "unpair")) await refresh();
  report(outcome);
}

async function refresh() {
  const { state, problem, text } = await ask({ kind: "state" });
  const needsPairing = problem === "unpaired" || problem === "revoked";
  part("pairing").hidden = !needsPairing;
  part("unpair").hidden = needsPairing;
  part("actions").hidden = !state;
  part("retry").hidden = needsPairing || Boolean(state);
  report(problem && problem !== "unpaired" ? { text, problem } : { text: "" });
  if (state) show(state);
  if (needsPairing) part("code").focus();
}

/** @param {PopupState} state */
function show({ overview, site, ...tab }) {
  const day = new Intl.DateTimeFormat(t("language"), { month: "short", day: "numeric" });
  episode.replaceChildren(
    ...overview.episodes.map(({ id, title, source, ended }) => {
      const short = title.length > 50 ? `${title.slice(0, 50)}…` : title;
      return new Option([short, source, day.format(new Date(ended))].filter(Boolean).join(" · "), String(id));
    }),
  );
  const projects = Object.entries(overview.projects).map(
    ([id, name]) => new Option(name, id, false, id === tab.project),
  );
  project.replaceChildren(new Option(t("noProject"), ""), ...projects);
  part("handoffs").hidden = !overview.episodes.length;
  part("filing").hidden = !projects.length;
  part("saveChat").hidden = part("switch").hidden = !site;
  part("saveSelection").hidden = !tab.hasSelection;
  part("hint").textContent = site ? (tab.temporary ? t("temporary") : "") : t("otherSite");
  if (overview.paused) report({ text: t("paused"), problem: "paused" });
  if (!site) return;
  part("automaticLabel").textContent = t("automatic", site.name);
  automatic.checked = tab.automatic;
  automatic.onchange = () => switchAutomatic(site, automatic.checked);
}

/**
 * The wish is sent first and not awaited: the browser's question may close this popup, and must follow the click.
 * @param {Site} site
 * @param {boolean} on
 */
async function switchAutomatic(site, on) {
  const noted = ask({ kind: "automatic", on });
  const isDone = await (on ? chrome.permissions.request(accessTo(site)) : chrome.permissions.remove(accessTo(site)));
  await noted;
  if (on && !isDone) {
    automatic.checked = false;
    await ask({ kind: "automatic", on: false });
  }
}

document.documentElement.lang = t("language");
for (const each of document.querySelectorAll("[data-text]")) each.textContent = t(each.getAttribute("data-text") ?? "");
for (const kind of /** @type {const} */ (["addMemory", "saveChat", "saveSelection", "unpair"])) {
  part(kind).onclick = () => act({ kind });
}
part("addHandoff").onclick = () => act({ kind: "addHandoff", episode: Number(episode.value) });
part("retry").onclick = refresh;
project.onchange = () => act({ kind: "file", project: project.value });
part("pairing").onsubmit = (event) => {
  event.preventDefault();
  act({ kind: "pair", address: field("address", HTMLInputElement).value, code: field("code", HTMLInputElement).value });
};
part("shortcut").textContent =
  (await chrome.commands.getAll()).find((each) => each.name === "add-memory")?.shortcut ?? "";
await refresh();
