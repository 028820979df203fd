// The functions of the shim. They trust their arguments' types, so whatever comes from a filter is checked first.

type Natives = [
  attach: (
    describe: (thrown: unknown) => string,
    unquote: (quoted: string) => string,
    setup: () => void,
    process: () => void,
    tick: (last: boolean) => void,
  ) => void,
  configure: (flags: number, tickMillis: number) => void,
  /** Returns undefined if the body is missing. */
  body: { (asBytes: false): string | undefined; (asBytes: true): Uint8Array | undefined },
  header: (name: string) => string | undefined,
  /** Returns the names and values, in turn, of the event's headers or, during set-up, of the params. */
  pairs: () => string[],
  /** Adds a record to the reply. Returns false if the name is too long. */
  put: (op: number, name: string, value: string | Uint8Array) => boolean,
  toText: (bytes: Uint8Array) => string,
  toBytes: (text: string) => Uint8Array,
  log: (level: number, line: string) => void,
  random: (into: Uint8Array) => void,
  /** Returns the file's whole size, or -1 if it is not granted. */
  readFile: (name: string, into: Uint8Array) => number,
  jsonField: (json: string, path: string) => string | undefined,
  /** Returns the text before and after a value. */
  jsonAround: (json: string, path: string) => [string, string] | undefined,
  jsonItems: (json: string) => string[],
  hasLongNumber: (json: string) => boolean,
  /** Searches the body as it arrived. */
  contains: (text: string) => boolean,
  /** Searches the body as it arrived. Returns false if it cannot, since the body is missing or is not UTF-8. */
  bodyField: (path: string) => string | undefined | false,
  /** Returns a string's content, or any other value as it is written. */
  jsonText: (json: string) => string,
  parseTime: (text: string) => number | undefined,
];

/** The build wraps the bundle in a function with this parameter. */
declare const sluiceNatives: Natives;

export const [
  attach,
  configure,
  body,
  header,
  pairs,
  put,
  toText,
  toBytes,
  log,
  random,
  readFile,
  jsonField,
  jsonAround,
  jsonItems,
  hasLongNumber,
  contains,
  bodyField,
  jsonText,
  parseTime,
] = sluiceNatives;

export function mustBeString(value: unknown, what: string): string {
  if (typeof value !== "string") throw new TypeError(`${what} must be a string, not ${typeof value}`);
  return value;
}

export function refusePromise(result: unknown): void {
  if (result instanceof Promise) throw new TypeError("a filter cannot be async: remove async and await");
}

export function pairMap(): Map<string, string> {
  const list = pairs();
  const map = new Map<string, string>();
  for (let i = 0; i < list.length; i += 2) map.set(list[i], list[i + 1]);
  return map;
}
