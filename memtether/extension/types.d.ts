interface Site {
  /** The client's name in MemTether. */
  id: string;
  name: string;
  origin: string;
  /** Finds the id in the path of a chat that the site keeps. */
  path: string;
  user: string;
  reply: string;
  /** Parts of a turn that nobody said. */
  skip?: string;
  /** Present while a reply is being written. */
  busy?: string;
  /** Present in a temporary chat. */
  temporary?: string;
}

interface Turn {
  role: "user" | "assistant";
  text: string;
}

interface Pairing {
  address: string;
  token: string;
  key: string;
}

/** What is kept in the browser. `projects` is by chat, or by tab for a chat that has no id yet. */
interface Stored {
  pairing: Pairing;
  automatic: string[];
  projects: Record<string, string>;
}

interface Overview {
  projects: Record<string, string>;
  episodes: { id: number; title: string; source: string; ended: string }[];
  paused: boolean;
}

interface SavedChat {
  messages: number;
  replies: number;
  earlier: number;
  moved: boolean;
  paused: boolean;
}

/** Each of the service's routes, with its answer. */
interface Routes {
  pair: { token: string; key: string };
  prove: string;
  unpair: null;
  overview: Overview;
  block: string;
  handoff: string;
  chat: SavedChat;
  selection: null;
}

interface PopupState {
  overview: Overview;
  site: Site | undefined;
  project: string;
  automatic: boolean;
  temporary: boolean;
  hasSelection: boolean;
}

type PopupRequest =
  | { kind: "state" | "addMemory" | "saveChat" | "saveSelection" | "unpair" }
  | { kind: "pair"; address: string; code: string }
  | { kind: "addHandoff"; episode: number }
  | { kind: "file"; project: string }
  | { kind: "automatic"; on: boolean };

/** `problem` names a failure's message, and `block` is one that the page would not take. */
interface Outcome {
  text: string;
  problem?: string;
  block?: string;
  state?: PopupState;
}

/** What page/ defines, in a world of its own that the page's scripts cannot reach. */
interface PageTools {
  readDraft: typeof readDraft;
  insertBlock: typeof insertBlock;
  readTurns: typeof readTurns;
  readSelection: typeof readSelection;
  awaitAddress: typeof awaitAddress;
  wasAwaited: typeof wasAwaited;
  shows: typeof shows;
  showNotice: typeof showNotice;
}

declare var isWatching: boolean | undefined;
declare var newChat: { isWaiting: boolean; openings: () => string[] } | undefined;
