import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { engine } from "./bundle.mjs";

const merge = fileURLToPath(new URL("../node_modules/binaryen/bin/wasm-merge", import.meta.url));
const shimParts = ["imports", "engine", "abi", "reply", "text", "json", "skip", "time"];
const features = [
  "bulk-memory",
  "bulk-memory-opt",
  "extended-const",
  "multimemory",
  "multivalue",
  "mutable-globals",
  "nontrapping-float-to-int",
  "reference-types",
  "sign-ext",
  "simd",
  "tail-call",
].map((feature) => `--enable-${feature}`);

/**
 * Writes one module that holds the engine, the shim and a script.
 * @param {string} script
 * @param {string} out
 */
export function link(script, out) {
  const data = Buffer.from(`filter.js\0${script}\0`);
  const shim = `(module
    ${shimParts.map((part) => readFileSync(new URL(`../shim/${part}.wat`, import.meta.url), "utf8")).join("\n")}
    (global $script_size i32 (i32.const ${data.length}))
    (data $source "${data.toString("hex").replace(/../g, "\\$&")}"))`;
  const scratch = mkdtempSync(path.join(tmpdir(), "sluice-"));
  try {
    const shimFile = path.join(scratch, "shim.wat");
    writeFileSync(shimFile, shim);
    // The shim goes by the name "env", from which the engine imports.
    execFileSync(process.execPath, [merge, engine, "engine", shimFile, "env", ...features, "-o", out], {
      stdio: "inherit",
    });
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
