// What a filter gets from `import ... from "sluice"`. sluice.d.ts describes it.

import type * as api from "sluice";
import * as native from "./native";

export { field, parseJSON, quoteJSON, replaceField, stringifyJSON } from "./json";
export { count } from "./reply";

export const parseTime: typeof api.parseTime = (text) =>
  native.parseTime(typeof text === "string" ? text : String(text));

export const readFile: typeof api.readFile = (name) => {
  native.mustBeString(name, "a file's name");
  // The file may change between two reads, so go on until its size is the one expected.
  for (let content = new Uint8Array(0); ; ) {
    const size = native.readFile(name, content);
    if (size < 0) throw new Error(`no lookup file "${name}": grant it under files in the config`);
    if (size === content.length) return content;
    content = new Uint8Array(size);
  }
};

export const toText: typeof api.toText = (bytes) => {
  if (!(bytes instanceof Uint8Array)) throw new TypeError("toText takes a Uint8Array");
  return native.toText(bytes);
};

export const toBytes: typeof api.toBytes = (text) => native.toBytes(native.mustBeString(text, "the text"));
