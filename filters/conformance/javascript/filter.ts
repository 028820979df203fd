// This is the conformance guest in TypeScript. The README beside this folder specifies it.

import type { Event, Field, Setup, Tick } from "sluice";
import { count, parseTime, quoteJSON, readFile, toBytes } from "sluice";

/** What an action returns, if anything, is its answer. */
type Action = (event: Event, arg: string) => string | number | Uint8Array | undefined | void;

let greeting = "unset";
let seen = 0;

export function setup(config: Setup): void {
  const { params } = config;
  if (params.refuse !== undefined) throw new Error(params.refuse);
  if (params.single !== undefined) config.singleInstance();
  if (params.tick_ms !== undefined) config.tickEvery(Number(params.tick_ms));
  greeting = params.greeting ?? greeting;
  count("setups");
}

export default function process(event: Event): void {
  const name = event.header("do");
  if (name === undefined) return;
  const action = Object.hasOwn(actions, name) ? actions[name] : () => event.fail("unknown action");
  const answer = action(event, event.header("arg") ?? "");
  if (answer !== undefined) event.body = answer;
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
};

function withField(action: (event: Event, field: Field) => ReturnType<Action>): Action {
  return (event, path) => {
    const field = event.field(path);
    return field ? action(event, field) : event.fail("no such field");
  };
}
