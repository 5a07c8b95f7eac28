/**
 * A line in the page's corner for a few seconds. It never holds a memory.
 * @param {string} text
 * @param {boolean} isProblem
 */
function showNotice(text, isProblem) {
  document.querySelector("memtether-notice")?.remove();
  const host = document.createElement("memtether-notice");
  const line = document.createElement("div");
  line.role = isProblem ? "alert" : "status";
  line.textContent = text;
  line.style.cssText = `all: initial; position: fixed; top: 16px; right: 16px; z-index: 2147483647; max-width: 340px;
    padding: 10px 14px; border-radius: 8px; font: 14px/1.45 system-ui, sans-serif; color: #fff; pointer-events: none;
    background: ${isProblem ? "#b42318" : "#0f766e"}; box-shadow: 0 4px 16px #0004`;
  host.attachShadow({ mode: "closed" }).append(line);
  document.documentElement.append(host);
  setTimeout(() => host.remove(), isProblem ? 9000 : 4000);
}
