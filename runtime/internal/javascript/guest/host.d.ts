import type * as api from "sluice";

export type Bytes = string | Uint8Array;

/**
 * The functions of the host. One that works on an event first takes `emitted`: true for the latest emitted event, and
 * false for the step's own. An integer that is not safe travels as its decimal text.
 */
export interface Natives {
  declare(singleInstance: boolean, tickMillis: number, keepsState: boolean, hasTimers: boolean): void;
  refuse(reason: string): void;
  crash(reason: string): void;
  attach(
    onEvent: (event: api.Event) => unknown,
    newEvent: (previous: api.Event | undefined) => api.Event,
    onOther: (kind: number, last: boolean) => unknown,
    afterStep: (outcome: unknown, threw: boolean) => void,
  ): void;
  shortcut<Method>(name: string, method: Method): Method;
  runJobs(): [unhandled: unknown] | undefined;
  params(): string[];

  body(emitted: boolean): string;
  bytes(emitted: boolean): Uint8Array;
  hasBody(emitted: boolean): boolean;
  contains(emitted: boolean, text: string): boolean;
  header(emitted: boolean, name: string): string | undefined;
  headers(emitted: boolean): string[];
  setBody(emitted: boolean, body: Bytes): void;
  removeBody(emitted: boolean): void;
  setHeader(emitted: boolean, name: string, value: Bytes): void;
  removeHeader(emitted: boolean, name: string): void;
  route(emitted: boolean, channel: string): void;
  drop(emitted: boolean): void;
  fail(reason: string): void;
  emit(body: Bytes): void;

  get(emitted: boolean, path: string): string | number | boolean | null | undefined | [json: string];
  set(emitted: boolean, path: string, value: unknown): boolean;
  setJSON(emitted: boolean, path: string, json: string): void;
  remove(emitted: boolean, path: string): void;
  isJSON(emitted: boolean): boolean;

  stateGet(key: Bytes): string | undefined;
  statePut(key: Bytes, value: Bytes, ttl: number): void;
  stateAdd(key: Bytes, amount: number | string, ttl: number): number | string;
  stateDelete(key: Bytes): void;
  stateScan(prefix: Bytes, after: string | undefined): [key: string, value: string] | undefined;
  setTimer(key: Bytes, at: number, clock: boolean): void;
  cancelTimer(key: Bytes, clock: boolean): void;
  timerKey(): string;
  stepTime(): number;
  watermark(): number;

  bodyField(emitted: boolean, path: string): string | undefined;
  jsonField(json: string, path: string): string | undefined;
  jsonAround(json: string, path: string): [before: string, after: string] | undefined;
  jsonItems(json: string): string[];
  jsonText(quoted: string): string;
  hasLongNumber(json: string): boolean;

  log(level: number, line: string): void;
  count(name: string, amount: number | string): void;
  readFile(name: string): Uint8Array;
  random(into: Uint8Array): void;
  toText(bytes: Uint8Array): string;
  toBytes(text: string): Uint8Array;
  parseTime(text: string): number | undefined;
  digest(hash: string, data: Bytes, key?: Bytes): Uint8Array;

  parseURL(url: string, base: string | undefined): string[] | undefined;
  editURL(href: string, part: string, value: string): string[];
  encodingName(label: string): string | undefined;
  decode(encoding: string, bytes: Uint8Array, fatal: boolean): string | undefined;
  localZone(): string;
  setWallClock(on: boolean): void;
  zoneAt(zone: string, millis: number): [offsetSeconds: number, abbreviation: string];
  collate(locale: string, a: string, b: string): number;
}
