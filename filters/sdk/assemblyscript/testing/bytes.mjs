// The host keeps bytes as "binary" strings, with one character for each byte. They sort as bytes do, and can be a
// map's keys.

/** @param {string} text */
export const encode = (text) => Buffer.from(text).toString("latin1");

/** @param {string} bytes */
export const decode = (bytes) => Buffer.from(bytes, "latin1").toString();

/**
 * Writes bytes as a JSON string, with the escapes that the host uses.
 *
 * @param {string} bytes
 */
export function quote(bytes) {
  const longForms = { "\\b": "\\u0008", "\\f": "\\u000c" };
  return encode(JSON.stringify(decode(bytes)).replace(/\\./g, (short) => longForms[short] ?? short));
}

/** An error that fails the current event or timer. */
export class Failure extends Error {}
