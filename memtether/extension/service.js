// The only file that holds the token or calls the service.

import { clear, load, store } from "./storage.js";
import { Problem } from "./words.js";

const PROOF_MS = 10_000;
const ANSWER_MS = 120_000;
const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

/**
 * @param {string} typed The service's address.
 * @param {string} code
 */
export async function pair(typed, code) {
  const address = checkedAddress(typed.normalize("NFKC").trim());
  const brand = navigator.userAgent.match(/Firefox|Edg/)?.[0].replace("Edg", "Edge") ?? "Chrome";
  const body = { code: code.normalize("NFKC"), name: `browser-${brand.toLowerCase()}` };
  await store("pairing", { address, ...(await post(address, "pair", body)) });
}

/** Whether the service could be told. The token is dropped either way. */
export async function unpair() {
  const isTold = await call("unpair", {}).then(
    () => true,
    (error) => error.name === "revoked",
  );
  await clear();
  return isTold;
}

/**
 * @template {keyof Routes} Route
 * @param {Route} route
 * @param {object} body
 */
export async function call(route, body) {
  const pairing = await load("pairing");
  if (!pairing) throw new Problem("unpaired");
  const nonce = crypto.randomUUID();
  const proof = await post(pairing.address, "prove", { nonce });
  if (proof !== (await signed(pairing.key, nonce))) throw new Problem("stranger", pairing.address);
  return post(pairing.address, route, body, pairing.token);
}

/**
 * @template {keyof Routes} Route
 * @param {string} address
 * @param {Route} route
 * @param {object} body
 * @param {string} [token]
 * @returns {Promise<Routes[Route]>}
 */
async function post(address, route, body, token) {
  const response = await fetch(`${address}/browser/${route}`, {
    method: "POST",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value)),
    credentials: "omit",
    redirect: "error",
    signal: AbortSignal.timeout(token ? ANSWER_MS : PROOF_MS),
  }).catch(() => {
    throw new Problem("unreachable", address);
  });
  const answer = await response.json().catch(() => {
    throw new Problem("stranger", address);
  });
  if (response.ok) return answer;
  if (response.status === 401) throw new Problem(token ? "revoked" : "badCode");
  throw answer?.error?.message ? new Problem("refused", answer.error.message) : new Problem("stranger", address);
}

/** @param {string} typed */
function checkedAddress(typed) {
  const full = typed.includes("://") ? typed : `http://${typed}`;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.includes(url.hostname))) return url.origin;
  throw new Problem("badAddress");
}

/**
 * @param {string} secret
 * @param {string} text
 */
async function signed(secret, text) {
  const utf8 = new TextEncoder();
  const key = await crypto.subtle.importKey("raw", utf8.encode(secret), { name: "HMAC", hash: "SHA-256" }, false, [
    "sign",
  ]);
  const bytes = new Uint8Array(await crypto.subtle.sign("HMAC", key, utf8.encode(text)));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
