import * as native from "./native";

/** For each line of the bundle, its `file:line` in the source, joined by newlines. The build supplies it. */
declare const sluiceOrigins: string;

/** Shows a thrown or logged value. An error comes with its stack, in terms of the source files. */
export function describe(value: unknown): string {
  if (value instanceof Error) return `${value}\n${sourceStack(value.stack ?? "")}`.trimEnd();
  if (typeof value !== "object" || value === null) return String(value);
  try {
    return JSON.stringify(value instanceof Map || value instanceof Set ? [...value] : value);
  } catch {
    return Object.prototype.toString.call(value); // it holds itself
  }
}

/** Frames with no origin are the SDK's own, and are left out. */
function sourceStack(stack: string): string {
  const origins = sluiceOrigins.split("\n");
  return stack.replace(/^(.*?)filter\.js:(\d+)(?::\d+)?(.*\n?)/gm, (_, before, line, after) =>
    origins[line - 1] ? before + origins[line - 1] + after : "",
  );
}

function logger(level: number): (...values: unknown[]) => void {
  return (...values) => native.log(level, values.map(describe).join(" "));
}

globalThis.console = { debug: logger(0), log: logger(1), info: logger(1), warn: logger(2), error: logger(3) };

globalThis.crypto = {
  getRandomValues(array) {
    if (!ArrayBuffer.isView(array)) throw new TypeError("getRandomValues takes a typed array");
    native.random(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
    return array;
  },
};
