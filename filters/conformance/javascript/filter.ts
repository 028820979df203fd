// This is the conformance guest in TypeScript. The README beside this folder specifies it.

import type { Event, Field, Setup, Tick, Timer } from "sluice";
import { count, parseTime, quoteJSON, readFile, stringifyJSON, toBytes } from "sluice";

/** What an action returns, if anything, is its answer. */
type Action = (event: Event, arg: string) => string | number | Uint8Array | undefined | void;

let greeting = "unset";
let seen = 0;
export let onTimer: typeof reportTimer | undefined;

export function setup(config: Setup): void {
  const { params } = config;
  if (params.refuse !== undefined) throw new Error(params.refuse);
  if (params.single !== undefined) config.singleInstance();
  if (params.tick_ms !== undefined) config.tickEvery(Number(params.tick_ms));
  if (params.state !== undefined) config.keepState();
  if (params.timers !== undefined) onTimer = reportTimer;
  greeting = params.greeting ?? greeting;
  count("setups");
}

export default function process(event: Event): void {
  const name = event.header("do");
  if (name === undefined) return;
  const action = Object.hasOwn(actions, name) ? actions[name] : () => event.fail("unknown action");
  const answer = action(event, event.header("arg") ?? "");
  if (answer !== undefined) event.body = answer;
  const then = event.header("then");
  if (then !== undefined) actions[then](event, "then");
}

function reportTimer({ key, time, isClock, state, emit, fail }: Timer): void {
  const n = state.add("fired");
  count("timers");
  emit("{}").set("key", key).set("at", time).set("clock", isClock).set("n", n);
  if (key === "fail") fail("bad timer");
  if (key === "panic") throw new Error("bad timer");
  if (key === "again" && n < 3) state.setTimer(key, time);
}

export function tick({ last, emit }: Tick): void {
  if (seen === 0 && !last) return;
  emit(seen).setHeader("last", last);
  count("windows");
  seen = 0;
}

const actions: Record<string, Action> = {
  drop: (event) => event.drop(),
  fail(event, arg) {
    event.setHeader("void", 1);
    event.emit("void");
    count("failures");
    event.fail(arg);
  },
  describe: (event) => (event.hasBody ? event.bytes.length : "missing"),
  "set-body": (_, arg) => arg,
  "remove-body"(event) {
    event.removeBody();
    event.setHeader("has-body", event.hasBody);
  },
  repeat: (event, arg) => event.body.repeat(Number(arg)),
  edit(event, arg) {
    event.body = arg;
    event.setHeader("a", 1);
    event.setHeader("a", event.bytes);
    event.removeHeader("gone");
    event.removeHeader("absent");
    event.setHeader("b", event.header("a") ?? "");
    event.setHeader("had-gone", event.header("gone") !== undefined);
  },
  headers(event) {
    event.setHeader("added", 1);
    event.setHeader("arg", "new");
    event.removeHeader("do");
    const pairs = Array.from(event.headers(), ([name, value]) => `${name}=${value}`);
    return pairs.sort().join(",");
  },
  route(event, arg) {
    for (const channel of arg.split(",")) event.route(channel);
  },
  split(event) {
    for (const [i, part] of event.body.split(",").entries()) event.emit(part).setHeader("part", i).removeHeader("do");
    event.drop();
  },
  family(event) {
    event.route("a");
    event.emit("first").route("b");
    event.setHeader("late", 1);
    event.emit("second").removeBody();
  },
  param: () => greeting,
  log(_, arg) {
    for (const log of [console.debug, console.info, console.warn, console.error]) log(arg);
  },
  count: (_, arg) => count("things", BigInt(arg)),
  now: () => Date.now(),
  random: () => crypto.getRandomValues(new Uint8Array(16)),
  lookup(event, arg) {
    try {
      event.bytes = readFile(arg);
    } catch (error) {
      event.fail(String(error));
    }
  },
  state: () => ++seen,
  find(event, arg) {
    const needle = toBytes(arg);
    return event.bytes.findIndex((_, at, body) => needle.every((byte, i) => body[at + i] === byte));
  },
  escape: (event) => quoteJSON(event.body),
  json: withField((_, field) => field.text),
  "json-type": withField((_, { raw, value }) => {
    if (value === null) return "null";
    if (typeof value === "boolean") return `bool:${value}`;
    if (/^-?\d+$/.test(raw)) return `int:${value}`;
    return typeof value === "number" ? `float:${Math.trunc(value * 1000)}` : "other";
  }),
  "json-items": withField((event, field) => {
    for (const item of field.items()) event.emit(item.raw);
    event.drop();
  }),
  time: (event) => parseTime(event.body) ?? event.fail("not a time"),
  panic(event, arg) {
    event.body = "void";
    throw new Error(arg);
  },
  spin() {
    for (;;) seen++;
  },

  "field-get"(event, path) {
    const value = event.get(path);
    event.setHeader("got", value === undefined ? "none" : typeof value === "string" ? value : stringifyJSON(value));
  },
  "field-copy"(event, path) {
    const value = event.get(path);
    if (value !== undefined) event.set("copy", value);
  },
  "field-text": (event, path) => event.set(path, event.header("value") ?? ""),
  "field-json": (event, path) => event.setJSON(path, event.header("value") ?? ""),
  "field-remove": (event, path) => event.remove(path),
  "field-types"(event) {
    for (const [path, value] of Object.entries({ i: -7, f: 2.5, b: true, z: null })) event.set(path, value);
  },
  "field-mix"(event) {
    event.body = '{"a":1}';
    event.set("b", event.get("a") + 1);
    event.setHeader("seen", event.body);
    event.remove("a");
    event.set("c", event.get("b") + 1);
  },
  "field-emit"(event, path) {
    event.emit(event.body).set(path, "new").remove("old");
  },
  "is-json": (event) => event.setHeader("got", event.isJSON()),

  get: ({ state }, key) => state.get(key) ?? "none",
  put: (event, key) => event.state.put(key, event.body, ttlOf(event)),
  add: (event, key) => event.state.add(key, BigInt(event.body), ttlOf(event)),
  delete: ({ state }, key) => state.delete(key),
  scan: ({ state }, prefix) => Array.from(state.scan(prefix), (entry) => entry.join("=")).join(","),
  clear({ state }, prefix) {
    for (const [key] of state.scan(prefix)) state.delete(key);
  },
  times: ({ state }) => `${state.time()} ${state.watermark()}`,
  timer: ({ state, body }, key) => state.setTimer(key, Number(body)),
  "clock-timer": ({ state, body }, key) => state.setClockTimer(key, Number(body)),
  cancel: ({ state }, key) => state.cancelTimer(key),
  "cancel-clock": ({ state }, key) => state.cancelClockTimer(key),
};

function withField(action: (event: Event, field: Field) => ReturnType<Action>): Action {
  return (event, path) => {
    const field = event.field(path);
    return field ? action(event, field) : event.fail("no such field");
  };
}

function ttlOf(event: Event): number {
  return Number(event.header("ttl") ?? 0);
}
