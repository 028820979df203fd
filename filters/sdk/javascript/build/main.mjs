// Builds a filter: node main.mjs filter.js filter.wasm

import { bundle } from "./bundle.mjs";
import { link } from "./link.mjs";

const [entry, out] = process.argv.slice(2);
try {
  if (!out) throw new Error("usage: node main.mjs SCRIPT MODULE");
  link(await bundle(entry), out);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
