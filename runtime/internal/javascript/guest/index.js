// What a script gets from `import ... from "sluice"`. sluice.d.ts describes it.

/** @import * as api from "sluice" */

import { mustBeString, native, writable } from "./native.js";

export { field, parseJSON, quoteJSON, replaceField, stringifyJSON } from "./json.js";
export { state } from "./state.js";

/** @type {typeof api.count} */
export const count = (counter, amount = 1) => {
  mustBeString(counter, "a name");
  if (typeof amount === "number" && Number.isSafeInteger(amount) && amount >= 0) return native.count(counter, amount);
  const whole = BigInt(amount);
  if (BigInt.asUintN(64, whole) !== whole) throw new RangeError("a count must be from 0 to 2^64 - 1");
  native.count(counter, String(whole));
};

/** @type {typeof api.parseTime} */
export const parseTime = (text) => native.parseTime(String(text));

/** @type {typeof api.readFile} */
export const readFile = (name) => native.readFile(mustBeString(name, "a file's name"));

/** @type {typeof api.toText} */
export const toText = (bytes) => {
  if (!(bytes instanceof Uint8Array)) throw new TypeError("toText takes a Uint8Array");
  return native.toText(bytes);
};

/** @type {typeof api.toBytes} */
export const toBytes = (text) => native.toBytes(mustBeString(text, "the text"));

/** @type {typeof api.sha256} */
export const sha256 = (data) => native.digest("sha256", writable(data)).toHex();

/** @type {typeof api.hmacSHA256} */
export const hmacSHA256 = (key, data) => native.digest("sha256", writable(data), writable(key)).toHex();
