/**
 * @param {string} name A message in _locales.
 * @param {(string | number)[]} values
 */
export function t(name, ...values) {
  return chrome.i18n.getMessage(name, values.map(String));
}

/** A failure that is worded for the person. */
export class Problem extends Error {
  /**
   * @param {string} name A message in _locales.
   * @param {string[]} values
   */
  constructor(name, ...values) {
    super(t(name, ...values));
    this.name = name;
  }
}
