// Evaluates an expression, and shows its value or what it throws. Both Sluice and Node.js run this.

import * as nodeCrypto from "node:crypto";

const { createHash, createHmac } = nodeCrypto;
const hex = (buffer) => Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, "0")).join("");
const utf8 = (text) => new TextEncoder().encode(text);

export async function evaluate(expression) {
  try {
    const run = new Function("createHash", "createHmac", "hex", "utf8", `return (async () => (${expression}))()`);
    return JSON.stringify(await run(createHash, createHmac, hex, utf8)) ?? "undefined";
  } catch (error) {
    return error.message.includes("not available") ? "not available" : `throws ${error.name}`;
  }
}

export default async function process(event) {
  event.body = await evaluate(event.body);
}
