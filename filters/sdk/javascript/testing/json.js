import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

// Node.js 20 gives a number's source only behind a flag, which takes effect in a new context.
if (!("rawJSON" in JSON)) {
  setFlagsFromString("--harmony-json-parse-with-source");
  Object.assign(JSON, { rawJSON: runInNewContext("JSON.rawJSON") });
}

/**
 * Returns where the value at a dotted path starts and ends, without validating the text.
 * @type {(json: string, path: string) => [number, number] | undefined}
 */
export function spanOf(json, path) {
  const tokens = [...json.matchAll(/"(?:\\.|[^"\\])*"|[{}[\],:]|[^\s{}[\],:"]+/g)];
  /** Returns the index of the token after a value. @param {number} at */
  const skip = (at) => {
    for (let next = at, depth = 0; next < tokens.length; ) {
      const [token] = tokens[next++];
      depth += Number(token === "{" || token === "[") - Number(token === "}" || token === "]");
      if (depth <= 0) return depth === 0 ? next : Number.NaN;
    }
    return Number.NaN;
  };
  let at = 0;
  for (const name of path === "" ? [] : path.split(/(?<!\\)\./)) {
    const opening = tokens[at++]?.[0];
    if (opening !== "{" && opening !== "[") return undefined;
    for (let index = 0; ; index++) {
      const key = opening === "[" ? `${index}` : tokens[at]?.[0][0] === '"' && JSON.parse(tokens[at][0]);
      if (opening === "{") at += 2;
      if (key === name.replaceAll("\\.", ".")) break;
      at = skip(at);
      if (tokens[at++]?.[0] !== ",") return undefined;
    }
  }
  const end = tokens[skip(at) - 1];
  return end && [tokens[at].index, end.index + end[0].length];
}
