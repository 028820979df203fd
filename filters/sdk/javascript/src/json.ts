import type * as api from "sluice";
import * as native from "./native";

/** The parts of JSON that give a number's text, and write it. */
const exact = JSON as unknown as {
  parse(json: string, reviver: (key: string, value: unknown, context: { source: string }) => unknown): unknown;
  rawJSON(json: string): unknown;
};

export class Field implements api.Field {
  declare readonly raw: string; // without declare, each new object costs one more call

  constructor(raw: string) {
    this.raw = raw;
  }

  get text(): string {
    return native.jsonText(this.raw);
  }

  get value(): unknown {
    return parseJSON(this.raw);
  }

  field(path: string): api.Field | undefined {
    return field(this.raw, path);
  }

  items(): api.Field[] {
    return native.jsonItems(this.raw).map((raw) => new Field(raw));
  }

  toJSON(): unknown {
    return this.value;
  }
}

export const field: typeof api.field = (json, path) => {
  const raw = native.jsonField(native.mustBeString(json, "JSON"), native.mustBeString(path, "a path"));
  return raw === undefined ? undefined : new Field(raw);
};

export const replaceField: typeof api.replaceField = (json, path, value) => {
  const around = native.jsonAround(native.mustBeString(json, "JSON"), native.mustBeString(path, "a path"));
  return around ? around[0] + stringifyJSON(value) + around[1] : json;
};

/** Returns a JSON string's content. One that is malformed is left as it is written. */
export function unquote(quoted: string): string {
  if (!quoted.includes("\\")) return quoted.slice(1, -1);
  try {
    return JSON.parse(withoutLoneSurrogates(quoted));
  } catch (error) {
    if (error instanceof SyntaxError) return quoted.slice(1, -1);
    throw error;
  }
}

/** An escaped lone surrogate must not be taken for a byte that is not UTF-8, so it becomes U+FFFD. */
function withoutLoneSurrogates(json: string): string {
  if (!json.includes("\\u")) return json;
  const escapes = /\\(?:ud[89ab][\da-f]{2}\\ud[c-f][\da-f]{2}|(ud[89a-f][\da-f]{2})|\\)/gi;
  return json.replace(escapes, (whole, lone) => (lone ? "\ufffd" : whole));
}

function keepInteger(_key: string, value: unknown, context: { source: string }): unknown {
  const rounded = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context.source);
  return rounded ? BigInt(context.source) : value;
}

export const parseJSON: typeof api.parseJSON = (json) => {
  const text = withoutLoneSurrogates(native.mustBeString(json, "JSON"));
  return native.hasLongNumber(text) ? exact.parse(text, keepInteger) : JSON.parse(text);
};

// This is much faster than a replacer, which would be called for every value.
Object.defineProperty(BigInt.prototype, "toJSON", {
  value(this: bigint): unknown {
    return exact.rawJSON(this.toString());
  },
  configurable: true,
  writable: true,
});

export const stringifyJSON: typeof api.stringifyJSON = (value) => {
  const json = JSON.stringify(value) ?? "null";
  if (!json.includes("\\udc")) return json;
  const escapes = /\\(?:u(dc[89a-f][\da-f])|\\)/g;
  return json.replace(escapes, (whole, byte) => (byte ? String.fromCharCode(Number.parseInt(byte, 16)) : whole));
};

const longEscapes: Record<string, string> = { "\\b": "\\u0008", "\\f": "\\u000c", "\\\\": "\\\\" };

export const quoteJSON: typeof api.quoteJSON = (text) => {
  const quoted = JSON.stringify(native.mustBeString(text, "the text").toWellFormed());
  return quoted.includes("\\") ? quoted.replace(/\\[bf\\]/g, (short) => longEscapes[short]) : quoted;
};
