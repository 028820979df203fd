// JSON.stringify writes {} or null for what JSON cannot show. In a field or in the state, that would hide a mistake.

import { withRawBytes } from "./json.js";
import { stringify } from "./numbers.js";

/** Text with none of this has lost nothing, which spares the slow check of each value. */
const suspect = /\{\}|null|\{"0":/;

/**
 * Prints a value, with a Map as an object and a Set as an array. Throws if JSON cannot show a part of it.
 * @param {unknown} value
 * @param {string} action what the text is for, as in "set the field a to"
 */
export function strictJSON(value, action) {
  /** @param {string} what */
  const refuse = (what) => {
    throw new TypeError(`cannot ${action} ${what}, which JSON cannot show; give another value`);
  };
  const json = stringify(value) ?? refuse(typeof value);
  if (!suspect.test(json)) return withRawBytes(json);
  /** @type {import("./numbers.js").Replacer} */
  const check = function (key, item) {
    const lost = lossIn(this, key, item);
    if (lost) return refuse(lost);
    if (item instanceof Map) return Object.fromEntries(item);
    return item instanceof Set ? [...item] : item;
  };
  return withRawBytes(stringify(value, check));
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
