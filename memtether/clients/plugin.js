// MemTether's plugin. `memtether connect` writes this file, and `memtether disconnect` removes it.
import { spawn } from "node:child_process";

const { launcher, options } = SETTINGS;
const TIMEOUT_MS = 10_000;

/** Runs `memtether hook`, and gives the context that it answers with. */
function hook(event, payload) {
  return new Promise((resolve, reject) => {
    const [program, ...rest] = [...launcher, "hook", event, ...options];
    const child = spawn(program, rest, { stdio: ["pipe", "pipe", "ignore"], timeout: TIMEOUT_MS, windowsHide: true });
    let output = "";
    child.stdout.setEncoding("utf8").on("data", (text) => (output += text));
    child.on("error", reject).on("close", () => resolve(output));
    child.stdin.on("error", reject).end(JSON.stringify(payload));
  }).then((output) => JSON.parse(output || "{}").hookSpecificOutput?.additionalContext);
}

/** Attached files, reminders and our own block are synthetic. */
const textOf = (parts) =>
  parts
    .filter((part) => part.type === "text" && !part.synthetic)
    .map((part) => part.text)
    .join("\n\n");

export const MemTether = async ({ client, directory }) => {
  const commanded = new Set(); // sessions whose next message is a saved command's text
  const awaitingReply = new Set();
  const unfinished = new Map(); // what a session's next prompt must not overtake

  // A plugin's error would stop the prompt.
  const logged = (work) =>
    work.catch((error) => client.app.log({ body: { service: "memtether", level: "error", message: String(error) } }));

  async function prompt(id, { message, parts }) {
    const generated = commanded.delete(id);
    const { data: session } = await client.session.get({ path: { id } });
    if (session.parentID || !textOf(parts)) return; // a model writes a subagent's prompts
    await unfinished.get(id);
    awaitingReply.add(id);
    const said = { prompt: textOf(parts), turn_id: message.id, generated, scripted: process.argv.includes("run") };
    const text = await hook("prompt", { session_id: id, cwd: session.directory ?? directory, ...said });
    // As a part it is saved with the message, so later requests keep their prefix. Parts are sorted by id.
    const part = { id: `${parts.at(-1).id}m`, sessionID: id, messageID: message.id, type: "text", synthetic: true };
    if (text) parts.push({ ...part, text });
  }

  async function reply(id) {
    const { data: messages } = await client.session.messages({ path: { id }, query: { limit: 10 } });
    const { info, parts } = messages.at(-1);
    if (info.role !== "assistant" || info.summary || info.error) return;
    await hook("reply", { session_id: id, cwd: info.path?.cwd ?? directory, turn_id: info.id, text: textOf(parts) });
  }

  return {
    "command.execute.before": async ({ sessionID }) => void commanded.add(sessionID),
    "chat.message": ({ sessionID }, output) => logged(prompt(sessionID, output)),
    event: async ({ event }) => {
      const id = event.properties?.sessionID;
      if (event.type === "session.idle" && awaitingReply.delete(id)) unfinished.set(id, logged(reply(id)));
      else if (event.type === "session.compacted")
        unfinished.set(id, logged(hook("compact", { session_id: id, cwd: directory })));
    },
    dispose: () => Promise.all(unfinished.values()),
  };
};
