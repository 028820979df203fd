/** @import * as api from "sluice" */

import { mustBeString, native } from "./native.js";
import { parseLong, plain, stringify } from "./numbers.js";

/** @implements {api.Field} */
export class Field {
  /** @param {string} raw */
  constructor(raw) {
    this.raw = raw;
  }

  get text() {
    return this.raw[0] === '"' ? native.jsonText(this.raw) : this.raw;
  }

  get value() {
    return parseJSON(this.raw);
  }

  /** @param {string} path */
  field(path) {
    return field(this.raw, path);
  }

  /** @returns {api.Field[]} */
  items() {
    return native.jsonItems(this.raw).map((raw) => new Field(raw));
  }

  toJSON() {
    return this.value;
  }
}

/**
 * Looks up a dotted path. If that finds nothing, it reads any brackets in the path as `event.get` does.
 * @template Found
 * @param {string} path
 * @param {(dotted: string) => Found | undefined} find
 */
export function lookUp(path, find) {
  const found = find(mustBeString(path, "a path"));
  if (found !== undefined || !path.includes("[")) return found;
  const dotted = path.replace(/\[(?:("(?:\\.|[^"\\])*")|'([^']*)'|([^\]]*))\]/g, (_, double, single, bare) => {
    const name = double ? native.jsonText(double) : (single ?? bare);
    return `.${name.replaceAll(".", "\\.")}`;
  });
  return find(dotted.replace(/^\./, ""));
}

/** @type {typeof api.field} */
export const field = (json, path) => {
  const raw = lookUp(path, (dotted) => native.jsonField(mustBeString(json, "JSON"), dotted));
  return raw === undefined ? undefined : new Field(raw);
};

/** @type {typeof api.replaceField} */
export const replaceField = (json, path, value) => {
  const around = lookUp(path, (dotted) => native.jsonAround(mustBeString(json, "JSON"), dotted));
  return around ? around[0] + stringifyJSON(value) + around[1] : json;
};

/**
 * An escaped lone surrogate must not be taken for a byte that is not UTF-8, so it becomes U+FFFD.
 * @param {string} json
 */
function withoutLoneSurrogates(json) {
  if (!json.includes("\\u")) return json;
  const escapes = /\\(?:ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(ud[89a-f][\da-f]{2})|\\)/gi;
  return json.replace(escapes, (whole, lone) => (lone ? "\ufffd" : whole));
}

/** @type {import("./numbers.js").Reviver} */
function keepInteger(_, value, { source }) {
  const isRounded = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(source);
  return isRounded ? BigInt(source) : value;
}

/** @type {typeof api.parseJSON} */
export const parseJSON = (json) => {
  const text = withoutLoneSurrogates(mustBeString(json, "JSON"));
  return native.hasLongNumber(text) ? parseLong(text, keepInteger) : plain.parse(text);
};

/** @type {typeof api.stringifyJSON} */
export const stringifyJSON = (value) => withRawBytes(stringify(value) ?? "null");

/**
 * Undoes the escapes of bytes that are not UTF-8.
 * @param {string} json
 */
export function withRawBytes(json) {
  if (!json.includes("\\udc")) return json;
  const escapes = /\\(?:u(dc[89a-f][\da-f])|\\)/g;
  return json.replace(escapes, (whole, byte) => (byte ? String.fromCharCode(Number.parseInt(byte, 16)) : whole));
}

/** @type {Record<string, string>} */
const longEscapes = { "\\b": "\\u0008", "\\f": "\\u000c", "\\\\": "\\\\" };

/** @type {typeof api.quoteJSON} */
export const quoteJSON = (text) => {
  const quoted = plain.stringify(mustBeString(text, "the text").toWellFormed());
  return quoted.includes("\\") ? quoted.replace(/\\[bf\\]/g, (short) => longEscapes[short]) : quoted;
};
