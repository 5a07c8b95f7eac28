/**
 * All that is known of each site. Adding memory needs none of it.
 * @type {Site[]}
 */
export const SITES = [
  {
    id: "chatgpt",
    name: "ChatGPT",
    origin: "https://chatgpt.com",
    path: "/c/([\\w-]+)",
    user: "[data-message-author-role=user]",
    reply: "[data-message-author-role=assistant]",
    busy: "[data-testid=stop-button]",
  },
  {
    id: "claude-ai",
    name: "Claude",
    origin: "https://claude.ai",
    path: "^/chat/([\\w-]+)",
    user: "[data-testid=user-message]",
    reply: ".font-claude-response, .font-claude-message",
    busy: "[data-is-streaming=true]",
  },
  {
    id: "gemini",
    name: "Gemini",
    origin: "https://gemini.google.com",
    path: "/(?:app|gem/[\\w-]+)/([\\w-]+)",
    user: "user-query .query-text",
    reply: "model-response message-content",
    skip: "model-thoughts, .cdk-visually-hidden",
    busy: "model-response [aria-busy=true]",
    temporary: "chat-window.is-temporary-chat",
  },
  {
    id: "deepseek",
    name: "DeepSeek",
    origin: "https://chat.deepseek.com",
    path: "/chat/s/([\\w-]+)",
    user: ".ds-message.d29f3d7d", // a generated name, but nothing else tells a message from an error in a reply's place
    reply: ".ds-message .ds-markdown",
    skip: ".ds-think-content, .md-code-block-banner-wrap",
  },
];

/** @param {string | undefined} address */
export function siteAt(address) {
  const url = address ? new URL(address) : undefined;
  return SITES.find((site) => site.origin === `${url?.protocol}//${url?.hostname}`);
}

/**
 * Empty unless the site keeps this chat under an address of its own.
 * @param {Site} site
 * @param {string} address
 */
export function chatId(site, address) {
  return new URL(address).pathname.match(site.path)?.[1] ?? "";
}

/** @param {string} address */
export function asksForPrivacy(address) {
  return [...new URL(address).searchParams].some(
    ([key, value]) => /temporary|incognito/.test(key) && value !== "false",
  );
}

/** @param {Site} site */
export function accessTo(site) {
  return { origins: [`${site.origin}/*`] };
}
