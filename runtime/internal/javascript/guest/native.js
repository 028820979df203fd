// The functions of the host. They trust their arguments' types, so whatever comes from a script is checked first.

/** @import { Bytes, Natives } from "./host.js" */

/**
 * In Sluice, `sluiceNatives` is a parameter of a function around the SDK. In Node.js it is a global.
 * @type {Natives}
 */
// @ts-expect-error: no file declares it
export const native = sluiceNatives;

/**
 * @param {unknown} value
 * @param {string} what
 * @returns {string}
 */
export function mustBeString(value, what) {
  if (typeof value !== "string") throw new TypeError(`${what} must be a string, not ${typeof value}`);
  return value;
}

/**
 * Returns what the host takes for a body, a header's value, a key or a stored value.
 * @param {unknown} data
 * @returns {Bytes}
 */
export function writable(data) {
  if (typeof data === "string" || data instanceof Uint8Array) return data;
  if (typeof data === "number" || typeof data === "bigint" || typeof data === "boolean") return String(data);
  const kind = data === null ? "null" : typeof data;
  throw new TypeError(
    `cannot write ${kind}: give a string, a Uint8Array or a number; stringifyJSON prints other values`,
  );
}

/**
 * @param {string[]} list names and values in turn
 * @returns {Map<string, string>}
 */
export function pairMap(list) {
  const map = new Map();
  for (let i = 0; i < list.length; i += 2) map.set(list[i], list[i + 1]);
  return map;
}
