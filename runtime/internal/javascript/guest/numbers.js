// JSON.parse rounds a number that has too many digits. Here it also remembers how the number was written, and
// JSON.stringify writes it that way again. In between it is an ordinary number, so no other code notices.

import { native } from "./native.js";

/** @typedef {(this: any, key: string, value: any, context: { source: string }) => unknown} Reviver */
/** @typedef {(this: any, key: string, value: any) => unknown} Replacer */

/** The engine's own functions. */
export const plain = {
  parse: /** @type {(json: string, reviver?: Reviver) => unknown} */ (JSON.parse),
  stringify: JSON.stringify,
  rawJSON: /** @type {(json: string) => unknown} */ (Reflect.get(JSON, "rawJSON")),
};

/**
 * The numbers of each parsed object or array, by their keys. This lasts as long as the object.
 * @type {WeakMap<object, { length: unknown, sources: Map<string, string> }>}
 */
const byHolder = new WeakMap();
/**
 * The same numbers by value, for those that a script has copied elsewhere. This lasts for one step.
 * @type {Map<number, { key: string | undefined, source: string, isLong: boolean }[]>}
 */
const byValue = new Map();
let hasRemembered = false;

export function forgetNumbers() {
  if (hasRemembered) byValue.clear();
}

/** @type {Reviver} */
export function remember(key, value, { source }) {
  if (typeof value !== "number" || source === undefined) return value;
  hasRemembered = true;
  const holder = byHolder.get(this) ?? { length: lengthOf(this), sources: new Map() };
  byHolder.set(this, holder);
  holder.sources.set(key, source);
  const uses = byValue.get(value) ?? [];
  byValue.set(value, uses);
  uses.push({ key: Array.isArray(this) ? undefined : key, source, isLong: native.hasLongNumber(source) });
  return value;
}

/** @param {object} holder */
function lengthOf(holder) {
  return Array.isArray(holder) ? holder.length : undefined;
}

/**
 * Returns how a number was written, if printing it would give another.
 * @param {object} holder
 * @param {string} key
 * @param {number} value
 */
function sourceOf(holder, key, value) {
  const known = byHolder.get(holder);
  const source = known && known.length === lengthOf(holder) ? known.sources.get(key) : undefined;
  if (source !== undefined && Number(source) === value) return native.hasLongNumber(source) ? source : undefined;

  const uses = byValue.get(value);
  if (!uses?.some((use) => use.isLong)) return undefined;
  const sameKey = uses.filter((use) => use.key === key);
  const [first, ...others] = sameKey.length > 0 ? sameKey : uses;
  if (others.some((use) => use.source !== first.source)) {
    throw new RangeError(`several numbers were rounded to ${value}, so its digits are lost; read them with parseJSON`);
  }
  return first.source;
}

/** @type {Replacer} */
function restore(key, value) {
  const source = typeof value === "number" ? sourceOf(this, key, value) : undefined;
  return source === undefined ? value : plain.rawJSON(source);
}

/**
 * @param {string} json
 * @param {Reviver} [reviver]
 */
function parse(json, reviver) {
  const text = `${json}`;
  if (!native.hasLongNumber(text)) return plain.parse(text, reviver);
  if (typeof reviver !== "function") return plain.parse(text, remember);
  return plain.parse(text, function (key, value, context) {
    return reviver.call(this, key, remember.call(this, key, value, context), context);
  });
}

/**
 * @param {unknown} value
 * @param {any} [replacer]
 * @param {string | number} [space]
 * @returns {string}
 */
export function stringify(value, replacer, space) {
  if (!hasRemembered) return plain.stringify(value, replacer, space);
  if (Array.isArray(replacer)) return plain.stringify(parseRaw(plain.stringify(value, restore)), replacer, space);
  if (typeof replacer !== "function") return plain.stringify(value, restore, space);
  /** @type {Replacer} */
  const both = function (key, item) {
    return restore.call(this, key, replacer.call(this, key, item));
  };
  return plain.stringify(value, both, space);
}

/**
 * Parses for printing again with a list of keys, beside which no function can be given.
 * @param {string | undefined} json
 */
function parseRaw(json) {
  /** @type {Reviver} */
  const keepRaw = (_, value, { source }) => (typeof value === "number" ? plain.rawJSON(source) : value);
  return json === undefined ? undefined : plain.parse(json, keepRaw);
}

Object.assign(JSON, { parse, stringify });

// This is much faster than a replacer, which would be called for every value.
Object.defineProperty(BigInt.prototype, "toJSON", {
  /** @this {bigint} */
  value() {
    return plain.rawJSON(this.toString());
  },
  configurable: true,
  writable: true,
});
