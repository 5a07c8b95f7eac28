// A chat site in miniature: a real editor, Enter to send, a streamed reply, and turns marked up as on the real site.

import { baseKeymap, splitBlock } from "prosemirror-commands";
import { undo, history as undoHistory } from "prosemirror-history";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import Quill from "quill";
import { createElement, useState } from "react";
import { createRoot } from "react-dom/client";

const box = document.querySelector("#box");
const log = document.querySelector("#log");

// Each sets `draft`, which reads the editor's own state, as a site does when it sends.
function proseMirror() {
  const submit = () => {
    send();
    view.updateState(empty());
    return true;
  };
  const plugins = [
    undoHistory(),
    keymap({ Enter: submit, "Shift-Enter": splitBlock, "Mod-z": undo }),
    keymap(baseKeymap),
  ];
  const empty = () => EditorState.create({ schema, plugins });
  const view = new EditorView(box, { state: empty() });
  window.draft = () => view.state.doc.textBetween(0, view.state.doc.content.size, "\n", "\n");
}

function quill() {
  const handler = () => {
    send();
    editor.setText("");
  };
  const editor = new Quill(box, { modules: { keyboard: { bindings: { send: { key: "Enter", handler } } } } });
  window.draft = () => editor.getText().slice(0, -1);
}

function Composer() {
  const [value, setValue] = useState("");
  window.draft = () => value;
  const onKeyDown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    send();
    setValue("");
  };
  return createElement("textarea", { value, onKeyDown, onChange: (event) => setValue(event.target.value) });
}

function reactTextarea() {
  createRoot(box).render(createElement(Composer));
}

const SITES = {
  chatgpt: {
    editor: proseMirror,
    path: "/c/",
    user: '<div data-message-author-role="user"><h5 class="sr-only">You said:</h5><div class="typed"></div></div>',
    reply: '<div data-message-author-role="assistant"><div class="said"></div><button>Copy</button></div>',
    busy: '<button data-testid="stop-button">Stop</button>',
  },
  claude: {
    editor: proseMirror,
    path: "/chat/",
    user: '<div data-testid="user-message"><p class="typed"></p></div>',
    reply: '<div class="font-claude-response"><div class="said"></div></div>',
    busy: '<i data-is-streaming="true"></i>',
  },
  gemini: {
    editor: quill,
    path: "/app/",
    user: '<user-query><div class="query-text"><p class="typed"></p></div></user-query>',
    reply: `<model-response><model-thoughts><message-content>Pondering</message-content></model-thoughts>
      <message-content class="said"></message-content></model-response>`,
    busy: '<model-response><i aria-busy="true"></i></model-response>',
  },
  deepseek: {
    editor: reactTextarea,
    path: "/a/chat/s/",
    user: '<div class="d29f3d7d ds-message"><div class="typed"></div></div>',
    reply: `<div class="ds-message"><div class="ds-think-content"><div class="ds-markdown">Pondering</div></div>
      <div class="ds-markdown said"></div></div>`,
    busy: "<i></i>",
  },
};
const site = SITES[location.hostname.split(".")[0]] ?? { ...SITES.deepseek, user: '<p><b class="typed"></b></p>' };

function append(html) {
  log.insertAdjacentHTML("beforeend", html);
  return log.lastElementChild;
}

window.show = (message, reply) => {
  append(site.user).querySelector(".typed").textContent = message;
  const said = append(site.reply).querySelector(".said");
  said.innerHTML = reply;
  return said;
};

async function send() {
  const reply = window.nextReply ?? "<p>Noted.</p>";
  const said = window.show(window.draft(), "");
  const busy = append(site.busy);
  window.isStreaming = true;
  if (location.pathname === "/") history.pushState(null, "", site.path + crypto.randomUUID() + location.search);
  for (let tenths = 1; tenths <= 10; tenths++) {
    await new Promise((resolve) => setTimeout(resolve, tenths === 6 ? (window.stall ?? 30) : 30));
    said.innerHTML = reply.slice(0, Math.ceil((reply.length * tenths) / 10));
  }
  busy.remove();
  window.isStreaming = false;
}

site.editor();
