import { readFile } from "node:fs/promises";
import { SourceMap } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import * as esbuild from "esbuild";
import { JSException, QuickJS } from "quickjs-wasi";

const sdkSource = fileURLToPath(new URL("../src/", import.meta.url));
export const engine = fileURLToPath(new URL("../node_modules/quickjs-wasi/quickjs.wasm", import.meta.url));

/**
 * Joins a filter, its imports and the SDK into the source of one function, which takes the shim's natives.
 * @param {string} entry
 * @returns {Promise<string>}
 */
export async function bundle(entry) {
  const { outputFiles, warnings } = await esbuild
    .build({
      stdin: {
        contents: `import { register } from ${JSON.stringify(path.join(sdkSource, "guest.ts"))};
          import process, * as hooks from ${JSON.stringify(path.resolve(entry))};
          register(process, hooks);`,
        resolveDir: process.cwd(),
      },
      alias: { sluice: path.join(sdkSource, "index.ts") },
      bundle: true,
      format: "esm",
      platform: "neutral",
      mainFields: ["module", "main"],
      target: "es2024",
      supported: { "top-level-await": false, "import-meta": false },
      tsconfigRaw: {},
      sourcemap: "external",
      outfile: "bundle.js",
      write: false,
      logLevel: "silent",
    })
    .catch((/** @type {esbuild.BuildFailure} */ failure) => {
      throw failure.errors ? new Error(failure.errors.map(explain).join("\n")) : failure;
    });
  for (const warning of warnings) console.warn(`warning: ${explain(warning)}`);
  const [map, code] = outputFiles.map((file) => file.text);
  const origins = findOrigins(code, new SourceMap(JSON.parse(map)));
  const table = JSON.stringify(origins.join("\n"));
  const script = `(function (sluiceNatives) { "use strict"; const sluiceOrigins = ${table}; ${code}\n})`;
  await checkSyntax(script, origins);
  return script;
}

/** @param {esbuild.Message} message */
function explain({ location, text }) {
  if (!location || location.file === "<stdin>") return text;
  return `${location.file}:${location.line}:${location.column + 1}: ${text}`;
}

/**
 * Returns `file:line` for each line of the bundle, or an empty string where that is not the filter's own code.
 * @param {string} code
 * @param {SourceMap} map
 */
function findOrigins(code, map) {
  return code.split("\n").map((text, line) => {
    const found = map.findEntry(line, text.length);
    if (!("originalSource" in found) || found.originalSource === "<stdin>") return "";
    const file = decodeURI(found.originalSource);
    return path.resolve(file).startsWith(sdkSource) ? "" : `${file}:${found.originalLine + 1}`;
  });
}

/**
 * The engine finds what the bundler does not, such as a malformed regular expression.
 * @param {string} script
 * @param {string[]} origins
 */
async function checkSyntax(script, origins) {
  const vm = await QuickJS.create({ wasm: await readFile(engine) });
  const lines = script.split("\n");
  /** @param {number} count */
  const complaintAboutFirst = (count) => {
    try {
      vm.evalCode(lines.slice(0, count).join("\n")).dispose(); // this only defines the function
      return undefined;
    } catch (error) {
      if (error instanceof JSException) return error.message;
      throw error;
    }
  };
  const complaint = complaintAboutFirst(lines.length);
  if (complaint === undefined) return;
  // The engine gives no place for such an error, so find the fewest lines that cause it.
  let [good, bad] = [0, lines.length];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (complaintAboutFirst(middle) === complaint) bad = middle;
    else good = middle;
  }
  throw new Error(`${origins[bad - 1] || "syntax error"}: ${complaint}`);
}
