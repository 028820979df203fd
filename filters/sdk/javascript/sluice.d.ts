/**
 * The API of a Sluice filter. A filter is a module whose default export takes an {@link Event}. It may also export
 * `setup`, which takes a {@link Setup}, `onTimer`, which takes a {@link Timer}, and `tick`, which takes a {@link Tick}.
 * Any of them may be async. An exception fails only the event or the timer in hand, and so does returning a value such
 * as a new body, null or false.
 *
 * Strings hold bytes without loss: a byte that is not part of valid UTF-8 reads as one character from U+DC80 to
 * U+DCFF, and is written back as that byte.
 */

/** A body or a header's value. Numbers and booleans are written as text. */
export type Data = string | Uint8Array | number | bigint | boolean;

/** The event in hand, valid until the function returns. Reads see earlier edits. */
export interface Event {
  /** The body as text, which is empty if the body is missing. Assign to replace it. */
  get body(): string;
  set body(body: Data);
  /** A copy of the body's bytes. Assign to replace the body. */
  bytes: Uint8Array;
  /** False if the body is missing, as in a Kafka tombstone. */
  readonly hasBody: boolean;
  /** Like `body.includes`, but several times faster if the body has not been read. */
  contains(text: string): boolean;
  removeBody(): void;
  /**
   * Returns the value at a path in a JSON body, such as `user.id` or `tags[0]`, or undefined if it is missing. An integer
   * beyond 2^53 is a `bigint`. An object or an array is a copy. Throws if the body is not JSON.
   */
  get(path: string): any;
  /**
   * Sets a field, and makes the objects on its path. The rest of the body stays, byte for byte. A Map becomes an object,
   * and a Set an array. Throws for a value that JSON cannot show.
   */
  set(path: string, value: unknown): void;
  /** Like `set`, with the value as JSON text. */
  setJSON(path: string, json: string): void;
  /** Removes a field, if the body has it. Throws if the body is not JSON. */
  remove(path: string): void;
  isJSON(): boolean;
  /** The same as the import {@link state}. If only another function uses this, call `keepState` in `setup`. */
  readonly state: State;
  /** Finds a value in a body that need not be valid JSON: short for `field(event.body, path)`. */
  field(path: string): Field | undefined;
  header(name: string): string | undefined;
  /** A copy of all the headers. */
  headers(): Map<string, string>;
  setHeader(name: string, value: Data): void;
  removeHeader(name: string): void;
  /** Filters the event out. Events emitted from it stay. */
  drop(): void;
  /** Fails the event as it arrived, voiding its edits and emitted events. It does not end the function. */
  fail(reason: string): void;
  /** Adds a channel to those chosen for the event. */
  route(channel: string): void;
  /** Adds an event after this one, with the headers and channels that this one has now. */
  emit(body: Data): Emitted;
}

/** An event that was just emitted. It can be edited until the next one is. */
export interface Emitted {
  set(path: string, value: unknown): Emitted;
  setJSON(path: string, json: string): Emitted;
  remove(path: string): Emitted;
  setHeader(name: string, value: Data): Emitted;
  removeHeader(name: string): Emitted;
  removeBody(): Emitted;
  route(channel: string): Emitted;
}

/** What `setup` gets, once for each instance. Throwing refuses the config, with the error's message. */
export interface Setup {
  /** The config's params. One that is not a string there is its JSON text. */
  readonly params: Readonly<Record<string, string | undefined>>;
  /** Asks for one instance that sees every event in order. Otherwise several share the events, each with its own state. */
  singleInstance(): void;
  /** Asks Sluice to keep {@link State}. Importing `state`, or exporting `onTimer`, does so too. */
  keepState(): void;
  /** Asks for ticks, from 1 ms to 49 days apart. This implies a single instance. */
  tickEvery(milliseconds: number): void;
}

/**
 * Keys and values that Sluice keeps through crashes, reloads and restarts. The writes of an event that fails are void.
 * Times are milliseconds since the Unix epoch. A `ttl` is the milliseconds from `time()` after which a key expires.
 */
export interface State {
  get(key: Data): string | undefined;
  put(key: Data, value: Data, ttl?: number): void;
  /** Like `get`, for a value that `putJSON` or `add` has stored. */
  getJSON(key: Data): any;
  putJSON(key: Data, value: unknown, ttl?: number): void;
  /** Adds a whole number, by default 1, and returns the sum, which is a `bigint` beyond 2^53. `ttl` applies to a new key. */
  add(key: Data, amount?: number | bigint, ttl?: number): number;
  delete(key: Data): void;
  /** Yields the entries whose keys start with the prefix, in order. They may be changed meanwhile. */
  scan(prefix?: Data): IterableIterator<[key: string, value: string]>;
  /** Sets or moves the key's timer, which calls `onTimer` once the events' own time has passed `at`. */
  setTimer(key: Data, at: number | Date): void;
  cancelTimer(key: Data): void;
  /** Like `setTimer`, but by the clock. A key may have one timer of each kind. */
  setClockTimer(key: Data, at: number | Date): void;
  cancelClockTimer(key: Data): void;
  /** The time of the event or the timer in hand. */
  time(): number;
  /** The event time up to which timers are due. */
  watermark(): number;
}

export const state: State;

/** What `onTimer` gets. Setting the same timer again, even for the same time, continues its work in a new call. */
export interface Timer {
  readonly key: string;
  readonly time: number;
  readonly isClock: boolean;
  readonly state: State;
  /** Adds an event with no headers. */
  emit(body: Data): Emitted;
  /** Fails the timer, voiding its writes and emitted events. It does not end the function. */
  fail(reason: string): void;
}

/** What `tick` gets: a chance to emit events when none has arrived, such as the totals of a window. */
export interface Tick {
  /** Whether the instance is about to be stopped or replaced, and so should emit all that it holds. */
  readonly last: boolean;
  /** Adds an event with no headers. */
  emit(body: Data): Emitted;
}

/** A JSON value that has been found but not parsed. */
export interface Field {
  /** The value as it is written. */
  readonly raw: string;
  /** A string's content, or any other value as it is written. */
  readonly text: string;
  /** The value, as {@link parseJSON} gives it. */
  readonly value: unknown;
  /** Finds a value inside this one. */
  field(path: string): Field | undefined;
  /** The items of an array. Any other value has none. */
  items(): Field[];
}

/**
 * Finds the value at a path, such as `user.roles.0` or `user.roles[0]`, without parsing or validating the rest.
 * The empty path is the whole text. Of two equal keys, the first counts.
 */
export function field(json: string, path: string): Field | undefined;

/** Replaces the value at a path, and keeps every other byte. If the path leads nowhere, returns `json` as it is. */
export function replaceField(json: string, path: string, value: unknown): string;

/** Like `JSON.parse`, but an integer beyond 2^53 becomes a `bigint`. */
export function parseJSON(json: string): unknown;

/** Like `JSON.stringify`, but bytes that are not UTF-8 stay as they were. Both print a `bigint` as a number. */
export function stringifyJSON(value: unknown): string;

/** Makes a JSON string that is always valid: each byte that is not part of valid UTF-8 becomes U+FFFD. */
export function quoteJSON(text: string): string;

/**
 * Returns milliseconds since the Unix epoch, from RFC 3339, from an access log's `25/Dec/2026:10:00:00 +0000`, or from
 * an epoch number in seconds, milliseconds, microseconds or nanoseconds. A time with no zone is UTC.
 */
export function parseTime(text: string | undefined): number | undefined;

/** Adds a whole number, by default 1, to a named counter, even if the event then fails. */
export function count(counter: string, amount?: number | bigint): void;

/** Returns the bytes of the lookup file that the config grants under this name, or throws. */
export function readFile(name: string): Uint8Array;

export function toText(bytes: Uint8Array): string;
export function toBytes(text: string): Uint8Array;

/** Returns the SHA-256 of the data, in hex. */
export function sha256(data: Data): string;

/** Returns the HMAC of the data with SHA-256, in hex. */
export function hmacSHA256(key: Data, data: Data): string;
