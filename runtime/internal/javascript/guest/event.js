/** @import * as api from "sluice" */

import { Field, lookUp, parseJSON } from "./json.js";
import { mustBeString, native, pairMap, writable } from "./native.js";
import { state } from "./state.js";
import { strictJSON } from "./strict.js";

/** @type {Emitted | undefined} */
let lastEmitted;

/** @implements {api.Event} */
export class Event {
  /** @returns {string} */
  get body() {
    return native.body(false);
  }

  /** @param {api.Data} body */
  set body(body) {
    native.setBody(false, typeof body === "string" ? body : writable(body));
  }

  get bytes() {
    return native.bytes(false);
  }

  set bytes(bytes) {
    this.body = bytes;
  }

  get hasBody() {
    return native.hasBody(false);
  }

  get state() {
    return state;
  }

  /** @param {string} text */
  contains(text) {
    mustBeString(text, "the text");
    return native.contains(false, text);
  }

  removeBody() {
    native.removeBody(false);
  }

  /** @param {string} path */
  get(path) {
    mustBeString(path, "a path");
    const value = native.get(false, path);
    return typeof value === "object" && value !== null ? parseJSON(value[0]) : value;
  }

  /**
   * @param {string} path
   * @param {unknown} value
   */
  set(path, value) {
    mustBeString(path, "a path");
    if (!native.set(false, path, value)) native.setJSON(false, path, strictJSON(value, path));
  }

  /**
   * @param {string} path
   * @param {string} json
   */
  setJSON(path, json) {
    native.setJSON(false, mustBeString(path, "a path"), mustBeString(json, "JSON"));
  }

  /** @param {string} path */
  remove(path) {
    mustBeString(path, "a path");
    native.remove(false, path);
  }

  isJSON() {
    return native.isJSON(false);
  }

  /** @param {string} path */
  field(path) {
    const raw = lookUp(path, (dotted) => native.bodyField(false, dotted));
    return raw === undefined ? undefined : new Field(raw);
  }

  /** @param {string} name */
  header(name) {
    mustBeString(name, "a name");
    return native.header(false, name);
  }

  headers() {
    return pairMap(native.headers(false));
  }

  /**
   * @param {string} name
   * @param {api.Data} value
   */
  setHeader(name, value) {
    mustBeString(name, "a name");
    native.setHeader(false, name, writable(value));
  }

  /** @param {string} name */
  removeHeader(name) {
    native.removeHeader(false, mustBeString(name, "a name"));
  }

  drop() {
    native.drop(false);
  }

  /** @param {string} reason */
  fail(reason) {
    native.fail(String(reason));
  }

  /** @param {string} channel */
  route(channel) {
    native.route(false, mustBeString(channel, "a name"));
  }

  /** @param {api.Data} body */
  emit(body) {
    return emit(body);
  }
}

// An assignment reaches this only if events have no such property.
const noOtherProperties = new Proxy(Object.create(Object.prototype), {
  set(_, name) {
    throw new TypeError(`an event has no property ${String(name)}; assign to body or bytes, or call set or setHeader`);
  },
});
Object.setPrototypeOf(Event.prototype, noOtherProperties);

/** @type {(_: unknown, name: string | symbol) => never} */
const notAnObject = (_, name) => {
  throw new TypeError(`event.headers has no property ${String(name)}; call event.header or event.setHeader`);
};
const headers = new Proxy(Event.prototype.headers, {
  get: (method, name) =>
    name in method || typeof name === "symbol" ? Reflect.get(method, name) : notAnObject(method, name),
  set: notAnObject,
  deleteProperty: notAnObject,
});
Object.assign(Event.prototype, { headers });

const tooLate = () => {
  throw new Error("an event can be used only until the function that got it returns; keep its body instead");
};
const expired = new Proxy({}, { get: (_, name) => (typeof name === "symbol" ? undefined : tooLate()), set: tooLate });

/**
 * Makes every use of an event throw. Otherwise one that the script has kept would stand for the event in hand.
 * @param {api.Event} event
 */
export function expire(event) {
  Object.setPrototypeOf(event, expired);
}

/**
 * @param {api.Data} body
 * @returns {api.Emitted}
 */
export function emit(body) {
  native.emit(writable(body));
  lastEmitted = new Emitted();
  return lastEmitted;
}

/** @implements {api.Emitted} */
export class Emitted {
  /**
   * @param {string} path
   * @param {unknown} value
   */
  set(path, value) {
    if (!native.set(this.#isLast(), mustBeString(path, "a path"), value)) this.setJSON(path, strictJSON(value, path));
    return this;
  }

  /**
   * @param {string} path
   * @param {string} json
   */
  setJSON(path, json) {
    native.setJSON(this.#isLast(), mustBeString(path, "a path"), mustBeString(json, "JSON"));
    return this;
  }

  /** @param {string} path */
  remove(path) {
    native.remove(this.#isLast(), mustBeString(path, "a path"));
    return this;
  }

  /**
   * @param {string} name
   * @param {api.Data} value
   */
  setHeader(name, value) {
    native.setHeader(this.#isLast(), mustBeString(name, "a name"), writable(value));
    return this;
  }

  /** @param {string} name */
  removeHeader(name) {
    native.removeHeader(this.#isLast(), mustBeString(name, "a name"));
    return this;
  }

  removeBody() {
    native.removeBody(this.#isLast());
    return this;
  }

  /** @param {string} channel */
  route(channel) {
    native.route(this.#isLast(), mustBeString(channel, "a name"));
    return this;
  }

  /** Returns true, or throws. */
  #isLast() {
    if (this !== lastEmitted) throw new Error("only the last emitted event can be edited");
    return true;
  }
}

/**
 * @param {boolean} isClock
 * @returns {api.Timer}
 */
export function currentTimer(isClock) {
  return { key: native.timerKey(), time: native.stepTime(), isClock, state, emit, fail: Event.prototype.fail };
}
