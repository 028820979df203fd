// Random values, hashes and HMAC, as both Web Crypto and Node.js spell them.

import { concat, viewOf } from "./encoding.js";
import { mustBeString, native } from "./native.js";

/** @typedef {string | { name: string, hash?: Algorithm }} Algorithm */

/**
 * @template T
 * @param {T} array
 */
function getRandomValues(array) {
  if (!ArrayBuffer.isView(array)) throw new TypeError("getRandomValues takes a typed array");
  native.random(viewOf(array));
  return array;
}

function randomUUID() {
  const bytes = getRandomValues(new Uint8Array(16));
  bytes[6] = 0x40 | (bytes[6] & 0x0f); // the version
  bytes[8] = 0x80 | (bytes[8] & 0x3f); // the variant
  return bytes.toHex().replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

/**
 * Returns a name as the host spells it, such as "sha256" or "hmac".
 * @param {Algorithm | undefined} algorithm
 */
function nameOf(algorithm) {
  const name = typeof algorithm === "object" ? algorithm.name : algorithm;
  return mustBeString(name, "an algorithm's name").toLowerCase().replace("-", "");
}

/** @type {WeakMap<object, { hash: string, secret: Uint8Array }>} */
const secrets = new WeakMap();

/** @param {Algorithm} algorithm */
function mustBeHMAC(algorithm) {
  if (nameOf(algorithm) !== "hmac") throw new RangeError("in a script, crypto.subtle has only digest and HMAC");
}

const subtle = {
  /**
   * @param {Algorithm} algorithm
   * @param {unknown} data
   */
  async digest(algorithm, data) {
    return native.digest(nameOf(algorithm), viewOf(data)).buffer;
  },

  /**
   * @param {string} format
   * @param {unknown} secret
   * @param {{ name: string, hash: Algorithm }} algorithm
   * @param {boolean} extractable
   * @param {string[]} usages
   */
  async importKey(format, secret, algorithm, extractable, usages) {
    mustBeHMAC(algorithm);
    if (format !== "raw") throw new RangeError('in a script, a key must have the format "raw"');
    const key = { type: "secret", algorithm, extractable, usages };
    secrets.set(key, { hash: nameOf(algorithm.hash), secret: viewOf(secret).slice() });
    return key;
  },

  /**
   * @param {Algorithm} algorithm
   * @param {object} key
   * @param {unknown} data
   */
  async sign(algorithm, key, data) {
    mustBeHMAC(algorithm);
    const imported = secrets.get(key);
    if (!imported) throw new TypeError("the key must come from crypto.subtle.importKey");
    return native.digest(imported.hash, viewOf(data), imported.secret).buffer;
  },

  /**
   * @param {Algorithm} algorithm
   * @param {object} key
   * @param {unknown} signature
   * @param {unknown} data
   */
  async verify(algorithm, key, signature, data) {
    const given = viewOf(signature).slice();
    const right = viewOf(await subtle.sign(algorithm, key, data));
    const differences = right.reduce((bits, byte, i) => bits | (byte ^ given[i]), 0);
    return given.length === right.length && differences === 0;
  },
};

/** @param {unknown} data */
function bytesOf(data) {
  return typeof data === "string" ? native.toBytes(data) : viewOf(data).slice();
}

class Hash {
  /** @type {Uint8Array[]} */
  #parts = [];
  #name;
  #key;

  /**
   * @param {string} algorithm
   * @param {Uint8Array} [key]
   */
  constructor(algorithm, key) {
    this.#name = nameOf(algorithm);
    this.#key = key;
  }

  /** @param {unknown} data */
  update(data, encoding = "utf8") {
    if (!/^utf-?8$/i.test(encoding)) throw new RangeError("in a script, update takes only UTF-8 or a Uint8Array");
    this.#parts.push(bytesOf(data));
    return this;
  }

  /** @param {string} encoding */
  digest(encoding) {
    const sum = native.digest(this.#name, concat(this.#parts), this.#key);
    if (encoding === "hex") return sum.toHex();
    if (encoding === "base64") return sum.toBase64();
    if (encoding === "base64url") return sum.toBase64({ alphabet: "base64url", omitPadding: true });
    throw new RangeError('a script has no Buffer, so digest needs "hex", "base64" or "base64url"');
  }
}

/** What a script gets from `import ... from "node:crypto"`. */
export const nodeCrypto = {
  createHash: (/** @type {string} */ algorithm) => new Hash(algorithm),
  createHmac: (/** @type {string} */ algorithm, /** @type {unknown} */ key) => new Hash(algorithm, bytesOf(key)),
  randomUUID,
};

Object.assign(globalThis, { crypto: { getRandomValues, randomUUID, subtle } });
