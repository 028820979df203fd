// TextEncoder and TextDecoder.

import { native } from "./native.js";

/**
 * Returns the bytes of an ArrayBuffer, a typed array or a DataView, without copying them.
 * @param {unknown} source
 * @returns {Uint8Array}
 */
export function viewOf(source) {
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (source instanceof ArrayBuffer) return new Uint8Array(source);
  throw new TypeError("expected an ArrayBuffer or a typed array; TextEncoder turns a string into one");
}

/** @param {Uint8Array[]} parts */
export function concat(parts) {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let at = 0;
  for (const part of parts) {
    whole.set(part, at);
    at += part.length;
  }
  return whole;
}

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return native.toBytes(`${text}`.toWellFormed());
  }

  /**
   * @param {string} text
   * @param {Uint8Array} into
   */
  encodeInto(text, into) {
    const start = this.encode(text).subarray(0, into.length);
    const fitting = start.subarray(0, wholeCharacters(start));
    into.set(fitting);
    return { read: native.toText(fitting).length, written: fitting.length };
  }
}

/**
 * Returns the length of some UTF-8, less a character that is cut short at its end.
 * @param {Uint8Array} bytes
 */
function wholeCharacters(bytes) {
  for (let at = bytes.length - 1; at >= Math.max(0, bytes.length - 3); at--) {
    const leadingOnes = Math.clz32(~(bytes[at] << 24));
    if (leadingOnes !== 1) return at + leadingOnes > bytes.length ? at : bytes.length;
  }
  return bytes.length;
}

class TextDecoder {
  /** @type {Uint8Array} The start of a character that a stream has yet to finish. */
  #pending = new Uint8Array(0);
  #started = false;

  /** @param {{ fatal?: boolean, ignoreBOM?: boolean }} options */
  constructor(label = "utf-8", options = {}) {
    const encoding = native.encodingName(`${label}`);
    if (encoding === undefined || encoding === "replacement") throw new RangeError(`unknown encoding "${label}"`);
    this.encoding = encoding;
    this.fatal = Boolean(options.fatal);
    this.ignoreBOM = Boolean(options.ignoreBOM);
  }

  /**
   * @param {unknown} input
   * @param {{ stream?: boolean }} options
   */
  decode(input = new Uint8Array(0), { stream = false } = {}) {
    if (stream && this.encoding !== "utf-8") throw new RangeError("in a script, only UTF-8 can be decoded as a stream");
    const bytes = this.#pending.length > 0 ? concat([this.#pending, viewOf(input)]) : viewOf(input);
    const end = stream ? wholeCharacters(bytes) : bytes.length;
    this.#pending = bytes.slice(end);
    const text = native.decode(this.encoding, bytes.subarray(0, end), this.fatal);
    if (text === undefined) throw new TypeError(`the data is not valid ${this.encoding}`);
    const hasBOM = !this.#started && !this.ignoreBOM && this.encoding.startsWith("utf-") && text[0] === "\ufeff";
    this.#started = stream && (this.#started || end > 0);
    return hasBOM ? text.slice(1) : text;
  }
}

Object.assign(globalThis, { TextEncoder, TextDecoder });
