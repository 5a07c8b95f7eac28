// Reading a page. The files in this folder are run again for each action, so their top level holds only functions.

/** @param {string} selector */
function shows(selector) {
  return document.querySelector(selector) !== null;
}

function readSelection() {
  const editor = focusedEditor();
  if (editor && isTextarea(editor) && editor.selectionStart < editor.selectionEnd) {
    return editor.value.slice(editor.selectionStart, editor.selectionEnd);
  }
  return String(getSelection() ?? "");
}

/**
 * The open chat, without a reply that is still being written.
 * @param {Site} site
 * @returns {Turn[]}
 */
function readTurns(site) {
  const any = `${site.user}, ${site.reply}`;
  const skip = ["button, svg, style, script, textarea, .sr-only, [aria-hidden=true]", site.skip].filter(Boolean).join();
  const turns = [...document.querySelectorAll(any)]
    .filter((each) => !each.parentElement?.closest(any) && !(site.skip && each.closest(site.skip)))
    .filter((each) => each.checkVisibility()) // a site may keep other chats in the page, hidden
    .map((each) => {
      /** @type {Turn["role"]} */
      const role = each.matches(site.user) ? "user" : "assistant";
      return {
        role,
        text: markdownOf(each, skip)
          .replace(/\n[ \t]*(?:\n[ \t]*)+\n/g, "\n\n")
          .trim(),
      };
    });
  const isBusy = site.busy && shows(site.busy);
  return isBusy ? turns.slice(0, turns.findLastIndex((turn) => turn.role === "user") + 1) : turns;
}

/**
 * The service tells prose from code, and finds a reply's options, by their Markdown.
 * @param {Node} node
 * @param {string} skip
 * @returns {string}
 */
function markdownOf(node, skip) {
  if (node instanceof Text) {
    const keepsLines = node.parentElement && getComputedStyle(node.parentElement).whiteSpace.match(/^pre|break-spaces/);
    return keepsLines ? node.data : node.data.replace(/[ \t\r\n]+/g, " ");
  }
  if (!(node instanceof Element) || node.matches(skip)) return "";
  const { display } = getComputedStyle(node);
  if (display === "none") return "";
  if (node.matches("br")) return "\n";
  if (node.matches("pre"))
    return `\n\n\`\`\`\n${(node.querySelector("code") ?? node).textContent?.trimEnd()}\n\`\`\`\n\n`;
  const inner = Array.from(node.childNodes, (child) => markdownOf(child, skip)).join("");
  if (node.matches("code")) return `\`${inner}\``;
  if (node.matches("li")) return `\n${bulletOf(node)} ${inner.trim().replace(/\n+/g, "\n  ")}`;
  if (node.matches("td, th")) return ` ${inner.trim()} |`;
  if (node.matches("tr")) return `\n|${inner}`;
  if (node.matches("blockquote")) return `\n\n${inner.trim().replace(/^/gm, "> ")}\n\n`;
  if (node.matches("h1, h2, h3, h4, h5, h6")) return `\n\n${"#".repeat(Number(node.tagName[1]))} ${inner.trim()}\n\n`;
  return /^(inline|contents|math|table-)/.test(display) ? inner : `\n\n${inner.trim()}\n\n`;
}

/** @param {Element} item */
function bulletOf(item) {
  const list = item.parentElement;
  return list instanceof HTMLOListElement ? `${list.start + [...list.children].indexOf(item)}.` : "-";
}
