// IndexedDB, since chrome.storage is open to content scripts, which run in a site's process.

/** @type {Promise<IDBDatabase>} */
const database = new Promise((resolve, reject) => {
  const opening = indexedDB.open("memtether");
  opening.onupgradeneeded = () => opening.result.createObjectStore("values");
  opening.onsuccess = () => resolve(opening.result);
  opening.onerror = () => reject(opening.error);
});

/**
 * @param {IDBTransactionMode} mode
 * @param {(values: IDBObjectStore) => IDBRequest} use
 */
async function transact(mode, use) {
  const transaction = (await database).transaction("values", mode);
  const request = use(transaction.objectStore("values"));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  return request.result;
}

/**
 * @template {keyof Stored} Key
 * @param {Key} key
 * @returns {Promise<Stored[Key] | undefined>}
 */
export function load(key) {
  return transact("readonly", (values) => values.get(key));
}

/**
 * @template {keyof Stored} Key
 * @param {Key} key
 * @param {Stored[Key]} value
 */
export async function store(key, value) {
  await transact("readwrite", (values) => values.put(value, key));
}

export async function clear() {
  await transact("readwrite", (values) => values.clear());
}
