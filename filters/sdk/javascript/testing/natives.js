// Gives the SDK, in Node.js, the functions that Sluice gives it in an agent. This must run before the SDK's modules.

/** @import { Bytes, Natives } from "../guest/host.js" */

import { createHash, createHmac } from "node:crypto";
import { now } from "./host.js";
import { editField, getField, isJson } from "./fields.mjs";
import { spanOf } from "./json.js";
import { parseTime } from "./time.js";

/** @param {Bytes} data */
const text = (data) => (typeof data === "string" ? data : Buffer.from(data).toString());
/** @param {boolean} emitted */
const body = (emitted) => now.host.draft(emitted).body ?? "";

/** Gives a string one character for each of its bytes. @param {string} text */
const encode = (text) => Buffer.from(text).toString("latin1");
/** @param {string} bytes */
const decode = (bytes) => Buffer.from(bytes, "latin1").toString();

/** @type {(emitted: boolean, path: string, json?: string) => void} */
function edit(emitted, path, json) {
  now.host.draft(emitted).body = decode(editField(encode(body(emitted)), encode(path), json && encode(json)));
}

/** @param {Bytes} data */
function stateKey(data) {
  if (Buffer.byteLength(data) > 4096) throw new Error("a key may have up to 4 KiB");
  return text(data);
}

/** @type {(json: string, path: string) => string | undefined} */
function jsonField(json, path) {
  const span = spanOf(json, path);
  return span && json.slice(...span);
}

/** @type {Partial<Natives>} */
const events = {
  body,
  bytes: (emitted) => new TextEncoder().encode(body(emitted)),
  hasBody: (emitted) => now.host.draft(emitted).body !== null,
  contains: (emitted, part) => body(emitted).includes(part),
  header: (emitted, name) => now.host.draft(emitted).headers.get(name),
  headers: (emitted) => [...now.host.draft(emitted).headers].flat(),
  setBody: (emitted, data) => Object.assign(now.host.draft(emitted), { body: text(data) }),
  removeBody: (emitted) => Object.assign(now.host.draft(emitted), { body: null }),
  setHeader: (emitted, name, value) => now.host.draft(emitted).headers.set(name, text(value)),
  removeHeader: (emitted, name) => now.host.draft(emitted).headers.delete(name),
  route: (emitted, channel) => now.host.draft(emitted).channels.add(channel),
  drop: () => Object.assign(now.host, { dropped: true }),
  fail(reason) {
    now.host.failure ??= reason;
  },
  emit(data) {
    const parent = now.host.event;
    now.host.emitted.push({ body: text(data), headers: new Map(parent?.headers), channels: new Set(parent?.channels) });
  },

  get(emitted, path) {
    const json = getField(encode(body(emitted)), encode(path));
    return json === undefined ? undefined : [decode(json)];
  },
  set: () => false,
  setJSON: edit,
  remove: edit,
  isJSON: (emitted) => isJson(encode(body(emitted))),
};

/** @type {Partial<Natives>} */
const state = {
  stateGet: (key) => now.host.live(text(key))?.value,
  statePut: (key, value, ttl) => now.host.put(stateKey(key), text(value), ttl),
  stateAdd(key, amount, ttl) {
    const old = now.host.live(stateKey(key));
    if (old && !/^[+-]?\d+$/.test(old.value)) throw new Error("the key's value is not an integer");
    const exact = BigInt(old?.value ?? 0) + BigInt(amount);
    if (BigInt.asIntN(64, exact) !== exact) throw new Error("the sum does not fit in 64 bits");
    const sum = String(exact);
    now.host.put(text(key), sum, old ? old.expires - now.host.time : ttl);
    return Number.isSafeInteger(Number(sum)) ? Number(sum) : sum;
  },
  stateDelete(key) {
    now.host.values.delete(text(key));
  },
  stateScan: (prefix, after) =>
    now.host.entries().find(([key]) => key.startsWith(text(prefix)) && (after === undefined || key > after)),
  setTimer(key, at, isClock) {
    now.host.cancel(text(key), isClock);
    now.host.timers.push({ key: stateKey(key), at, isClock });
  },
  cancelTimer: (key, isClock) => now.host.cancel(text(key), isClock),
  timerKey: () => now.host.timerKey,
  stepTime: () => now.host.time,
  watermark: () => now.host.watermark,
};

/** @type {Partial<Natives>} */
const helpers = {
  bodyField: (emitted, path) => jsonField(body(emitted), path),
  jsonField,
  jsonAround(json, path) {
    const span = spanOf(json, path);
    return span && [json.slice(0, span[0]), json.slice(span[1])];
  },
  jsonItems(json) {
    const items = [];
    for (let item = jsonField(json, "0"); json[0] === "[" && item; item = jsonField(json, `${items.length}`)) {
      items.push(item);
    }
    return items;
  },
  jsonText: (quoted) => JSON.parse(quoted),
  hasLongNumber: (json) => /[\d.]{16}|\d[eE][+-]?\d{3}/.test(json),

  count(name, amount) {
    now.host.counters.set(name, (now.host.counters.get(name) ?? 0) + Number(amount));
  },
  readFile(name) {
    if (!Object.hasOwn(now.host.files, name))
      throw new Error(`no lookup file "${name}": give it to start, under files`);
    return new TextEncoder().encode(now.host.files[name]);
  },
  toText: text,
  toBytes: (data) => new TextEncoder().encode(data),
  parseTime,
  digest(hash, data, key) {
    const sum = (key === undefined ? createHash(hash) : createHmac(hash, key)).update(data).digest();
    return Object.assign(sum, { toHex: () => sum.toString("hex") });
  },
};

Object.assign(globalThis, { sluiceNatives: { ...events, ...state, ...helpers } });
