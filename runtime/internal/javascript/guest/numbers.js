// JSON.parse rounds a number that has too many digits. Here it also remembers how the number was written, and
// JSON.stringify writes it that way again from the property that it was parsed into, until the script assigns to that.
// A value alone cannot tell a copy from another number's copy. So a copy of an integer gets its digits back only under
// the same key, as in { ...parsed }, and only if no other integer was rounded to its value.

import { native } from "./native.js";

/** @typedef {(this: any, key: string, value: any, context: { source: string }) => unknown} Reviver */
/** @typedef {(this: any, key: string, value: any) => unknown} Replacer */

/** The engine's own functions. */
export const plain = {
  parse: /** @type {(json: string, reviver?: Reviver) => unknown} */ (JSON.parse),
  stringify: JSON.stringify,
  rawJSON: /** @type {(json: string) => unknown} */ (Reflect.get(JSON, "rawJSON")),
};

/** @typedef {{ holder: object, key: string, source: string }} LongNumber */

/**
 * The digits of each long number, by the getter of the property that holds it.
 * @type {WeakMap<object, string>}
 */
const sources = new WeakMap();
let hasRemembered = false;

/** At least this many of the latest rounded integers are known, and at most twice as many. */
const ROUNDED_KEPT = 10_000;
/** @typedef {{ key: string, source: string, ambiguous: boolean }} Rounding */
/** @type {Map<number, Rounding>} */
let rounded = new Map();
/** @type {Map<number, Rounding>} */
let roundedEarlier = new Map();

/** @param {number} value */
function roundingTo(value) {
  return rounded.get(value) ?? roundedEarlier.get(value);
}

/**
 * @param {number} value
 * @param {string} key
 * @param {string} source
 */
function noteRounded(value, key, source) {
  const earlier = roundingTo(value);
  if (rounded.size === ROUNDED_KEPT) {
    roundedEarlier = rounded;
    rounded = new Map();
  }
  const ambiguous = earlier !== undefined && (earlier.ambiguous || earlier.source !== source);
  rounded.set(value, { key, source, ambiguous });
}

/**
 * Makes a property one that keeps its number's digits, and becomes an ordinary one when it is assigned to.
 * @param {LongNumber} number
 */
function remember({ holder, key, source }) {
  const value = Number(source);
  if (!Object.is(Reflect.get(holder, key), value)) return; // a reviver has replaced it
  hasRemembered = true;
  if (!Number.isFinite(value) || (/^-?\d+$/.test(source) && String(value) !== source)) noteRounded(value, key, source);
  const get = () => value;
  sources.set(get, source);
  Reflect.defineProperty(holder, key, {
    get,
    set(other) {
      const rounding = roundingTo(other);
      if (rounding) rounding.ambiguous = true; // it may be the result of a calculation
      Object.defineProperty(this, key, { value: other, writable: true, enumerable: true, configurable: true });
    },
  });
}

/**
 * Parses text that has a long number.
 * @param {string} json
 * @param {Reviver} [reviver]
 */
export function parseLong(json, reviver) {
  /** @type {LongNumber[]} */
  const found = [];
  const parsed = plain.parse(json, function (key, value, context) {
    const { source } = context;
    if (typeof value === "number" && source && native.hasLongNumber(source)) found.push({ holder: this, key, source });
    return reviver ? reviver.call(this, key, value, context) : value;
  });
  found.forEach(remember); // only now, since the parser defines each property after its reviver returns
  return parsed;
}

/** @type {Replacer} */
function restore(key, value) {
  if (typeof value !== "number") return value;
  const getter = Object.getOwnPropertyDescriptor(this, key)?.get;
  const source = getter && sources.get(getter);
  if (source !== undefined && Number(source) === value) return plain.rawJSON(source);
  const rounding = roundingTo(value);
  if (rounding?.key === key && !rounding.ambiguous) return plain.rawJSON(rounding.source);
  if (rounding) {
    throw new RangeError(
      `JSON.parse rounded a number to ${value}, so a copy of it has lost digits; read it with event.get or parseJSON`,
    );
  }
  return value;
}

/**
 * @param {string} json
 * @param {Reviver} [reviver]
 */
function parse(json, reviver) {
  const text = `${json}`;
  if (!native.hasLongNumber(text)) return plain.parse(text, reviver);
  return parseLong(text, typeof reviver === "function" ? reviver : undefined);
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
