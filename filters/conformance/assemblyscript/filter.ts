// The conformance guest in AssemblyScript. The README above this folder specifies it.
import { actOnFields } from "./fields";
import { headerOrEmpty } from "./headers";
import {
  Bytes,
  count,
  Event,
  Header,
  Json,
  json,
  log,
  NOT_A_TIME,
  now,
  onEvent,
  onSetup,
  onTick,
  parseTime,
  randomBytes,
  readFile,
  Setup,
  Tick,
  Writer,
} from "./sdk";
import { actOnState } from "./state";

let greeting = "";
let seen = 0;

onSetup((setup: Setup): void => {
  if (setup.has("refuse")) setup.refuse(setup.param("refuse"));
  if (setup.has("single")) setup.singleInstance();
  if (setup.has("state")) setup.keepState();
  if (setup.has("timers")) setup.useTimers();
  if (setup.has("tick_ms")) setup.tickEvery(setup.intParam("tick_ms", 0));
  greeting = setup.param("greeting", "unset");
  count("setups");
});

onTick((tick: Tick): void => {
  if (seen === 0 && !tick.isLast) return;
  tick.emit(seen).setHeader("last", tick.isLast);
  count("windows");
  seen = 0;
});

onEvent((event: Event): void => {
  const action = event.header("do");
  if (!action) return;
  act(event, action.toString(), headerOrEmpty(event, "arg"));
  const then = headerOrEmpty(event, "then");
  if (then.equals("fail")) event.fail("then");
  else if (then.equals("panic")) throw new Error("then");
  else if (then.equals("spin")) while (true) {}
});

function act(event: Event, action: string, arg: Bytes): void {
  const body = event.body;
  if (action === "drop") event.drop();
  else if (action === "fail") fail(event, arg);
  else if (action === "describe") event.setBody(event.hasBody ? body.length.toString() : "missing");
  else if (action === "set-body") event.setBody(arg);
  else if (action === "remove-body") removeBody(event);
  else if (action === "repeat") repeat(event, i32.parse(arg.toString()));
  else if (action === "edit") edit(event, arg);
  else if (action === "headers") listHeaders(event);
  else if (action === "route") route(event, arg.split(","));
  else if (action === "split") split(event, body.split(","));
  else if (action === "family") family(event);
  else if (action === "param") event.setBody(greeting);
  else if (action === "log") logAtEachLevel(arg);
  else if (action === "count") count("things", u64.parse(arg.toString()));
  else if (action === "now") event.setBody(now());
  else if (action === "random") event.setBody(randomBytes(16));
  else if (action === "lookup") lookUp(event, arg);
  else if (action === "state") event.setBody(++seen);
  else if (action === "find") event.setBody(body.indexOf(arg));
  else if (action === "escape") event.setBody(new Writer().writeJsonString(body).bytes);
  else if (action === "json" || action === "json-type" || action === "json-items") readJson(event, action, arg);
  else if (action === "time") readTime(event);
  else if (action === "panic") panic(event, arg);
  else if (action === "spin") while (true) {}
  else if (!actOnFields(event, action, arg) && !actOnState(event, action, arg)) event.fail("unknown action");
}

function fail(event: Event, reason: Bytes): void {
  event.setHeader("void", 1);
  event.emit("void");
  count("failures");
  event.fail(reason);
}

function removeBody(event: Event): void {
  event.removeBody();
  event.setHeader("has-body", event.hasBody);
}

function repeat(event: Event, times: i32): void {
  const body = event.body;
  const out = new Writer();
  for (let i = 0; i < times; i++) out.write(body);
  event.setBody(out.bytes);
}

function edit(event: Event, arg: Bytes): void {
  event.setBody(arg);
  event.setHeader("a", "1");
  event.setHeader("a", event.body);
  event.removeHeader("gone");
  event.removeHeader("absent");
  event.setHeader("b", headerOrEmpty(event, "a"));
  event.setHeader("had-gone", event.header("gone") !== null);
}

function listHeaders(event: Event): void {
  event.setHeader("added", "1");
  event.setHeader("arg", "new");
  event.removeHeader("do");
  const pairs = event.headers().map<string>((header: Header) => `${header.name}=${header.value}`);
  event.setBody(pairs.sort().join(","));
}

function route(event: Event, channels: Bytes[]): void {
  for (let i = 0; i < channels.length; i++) event.route(channels[i]);
}

function split(event: Event, parts: Bytes[]): void {
  for (let i = 0; i < parts.length; i++) event.emit(parts[i]).setHeader("part", i).removeHeader("do");
  event.drop();
}

function family(event: Event): void {
  event.route("a");
  event.emit("first").route("b");
  event.setHeader("late", "1");
  event.emit("second").removeBody();
}

function logAtEachLevel(line: Bytes): void {
  log.debug(line);
  console.log(line.toString());
  log.warn(line);
  log.error(line);
}

function lookUp(event: Event, name: Bytes): void {
  const content = readFile(name);
  if (content) event.setBody(content);
  else event.fail(`no file ${name}`);
}

function readJson(event: Event, action: string, path: Bytes): void {
  const value = json(event.body, path);
  if (!value) event.fail("no such field");
  else if (action === "json") event.setBody(value.text);
  else if (action === "json-type") event.setBody(typeOf(value));
  else {
    const items = value.items();
    for (let i = 0; i < items.length; i++) event.emit(items[i].raw);
    event.drop();
  }
}

function typeOf(value: Json): string {
  if (value.isNull) return "null";
  if (value.isBool) return `bool:${value.isTrue}`;
  if (value.isInt) return `int:${value.toInt()}`;
  return value.isNumber ? `float:${i64(value.toFloat() * 1000)}` : "other";
}

function readTime(event: Event): void {
  const millis = parseTime(event.body);
  if (millis === NOT_A_TIME) event.fail("not a time");
  else event.setBody(millis);
}

function panic(event: Event, message: Bytes): void {
  event.setBody("void");
  throw new Error(message.toString());
}
