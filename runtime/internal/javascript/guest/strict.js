// JSON.stringify writes {} or null for what JSON cannot show. In a field or in the state, that would hide a mistake.

import { withRawBytes } from "./json.js";
import { stringify } from "./numbers.js";

/**
 * Prints a value, with a Map as an object and a Set as an array. Throws if JSON cannot show a part of it.
 * @param {unknown} value
 * @param {string} [path] the field that the text is for, if it is not for the state
 */
export function strictJSON(value, path) {
  const json = stringify(value) ?? refuse(typeof value, path);
  // Checking each value is slow, and a loss leaves one of these marks.
  const isSuspect = json.includes("{}") || json.includes("null") || json.includes('{"0":');
  return withRawBytes(isSuspect ? stringify(value, checker(path)) : json);
}

/**
 * @param {string | undefined} path
 * @returns {import("./numbers.js").Replacer}
 */
function checker(path) {
  return function (key, item) {
    const lost = lossIn(this, key, item);
    if (lost) refuse(lost, path);
    if (item instanceof Map) return Object.fromEntries(item);
    return item instanceof Set ? [...item] : item;
  };
}

/**
 * @param {string} what
 * @param {string | undefined} path
 * @returns {never}
 */
function refuse(what, path) {
  const action = path === undefined ? "store" : `set the field ${path} to`;
  throw new TypeError(`cannot ${action} ${what}, which JSON cannot show; give another value`);
}

/** @param {unknown} value */
function isObject(value) {
  return Object(value) === value;
}

/**
 * Names a value that JSON cannot show.
 * @param {any} holder
 * @param {string} key
 * @param {any} value what its toJSON has made of it
 */
function lossIn(holder, key, value) {
  if (typeof value === "number") {
    const isParsed = Object.getOwnPropertyDescriptor(holder, key)?.get !== undefined; // such as 1e400
    return Number.isFinite(value) || isParsed ? undefined : String(value);
  }
  if (value === null) return holder[key] instanceof Date ? "an invalid Date" : undefined;
  if (value instanceof Map) return [...value.keys()].some(isObject) ? "a Map whose keys are objects" : undefined;
  if (typeof value !== "object" || Array.isArray(value) || value instanceof Set) return undefined;
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null || prototype === Object.prototype) return undefined;
  const showsItself = Object.keys(value).length > 0 && !ArrayBuffer.isView(value);
  return showsItself ? undefined : `an object of the type ${value[Symbol.toStringTag] ?? value.constructor?.name}`;
}
