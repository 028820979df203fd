/** @import * as api from "sluice" */

import { Field, parseJSON, stringifyJSON } from "./json.js";
import { mustBeString, native, pairMap, writable } from "./native.js";
import { state } from "./state.js";

// These are called so often that looking them up each time shows.
const { get, set, remove } = native;

/** @type {string | undefined} The body, once it has been read and until it is edited. */
let knownBody;
/** @type {Emitted | undefined} */
let lastEmitted;

/** Forgets the last step's event. */
export function forgetEvent() {
  knownBody = undefined;
  lastEmitted = undefined;
}

/** @implements {api.Event} */
class Event {
  /** @returns {string} */
  get body() {
    knownBody ??= native.body(false);
    return knownBody;
  }

  /** @param {api.Data} body */
  set body(body) {
    native.setBody(false, typeof body === "string" ? body : writable(body));
    knownBody = undefined;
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
    if (typeof text !== "string") mustBeString(text, "the text");
    return native.contains(false, text);
  }

  removeBody() {
    native.removeBody(false);
    knownBody = undefined;
  }

  /** @param {string} path */
  get(path) {
    if (typeof path !== "string") mustBeString(path, "a path");
    const value = get(false, path);
    return typeof value === "object" && value !== null ? parseJSON(value[0]) : value;
  }

  /**
   * @param {string} path
   * @param {unknown} value
   */
  set(path, value) {
    if (typeof path !== "string") mustBeString(path, "a path");
    if (!set(false, path, value)) native.setJSON(false, path, fieldJSON(path, value));
    knownBody = undefined;
  }

  /**
   * @param {string} path
   * @param {string} json
   */
  setJSON(path, json) {
    native.setJSON(false, mustBeString(path, "a path"), mustBeString(json, "JSON"));
    knownBody = undefined;
  }

  /** @param {string} path */
  remove(path) {
    if (typeof path !== "string") mustBeString(path, "a path");
    remove(false, path);
    knownBody = undefined;
  }

  isJSON() {
    return native.isJSON(false);
  }

  /** @param {string} path */
  field(path) {
    const raw = native.bodyField(false, mustBeString(path, "a path"));
    return raw === undefined ? undefined : new Field(raw);
  }

  /** @param {string} name */
  header(name) {
    if (typeof name !== "string") mustBeString(name, "a name");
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
    if (typeof name !== "string") mustBeString(name, "a name");
    native.setHeader(false, name, typeof value === "string" ? value : writable(value));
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

/**
 * One object serves every event. It is frozen, so that a misspelled assignment throws.
 * @type {api.Event}
 */
export const event = Object.freeze(new Event());

/**
 * JSON has no undefined and no NaN. Writing null for them would hide a mistake.
 * @param {string} path
 * @param {unknown} value
 */
function fieldJSON(path, value) {
  const kind = typeof value;
  if (
    kind === "undefined" ||
    kind === "function" ||
    kind === "symbol" ||
    (kind === "number" && !Number.isFinite(value))
  ) {
    throw new TypeError(
      `cannot set the field ${path} to ${kind === "number" ? value : kind}: give a JSON value, or call remove`,
    );
  }
  return stringifyJSON(value);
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
class Emitted {
  /**
   * @param {string} path
   * @param {unknown} value
   */
  set(path, value) {
    if (!set(this.#isLast(), mustBeString(path, "a path"), value)) this.setJSON(path, fieldJSON(path, value));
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
    remove(this.#isLast(), mustBeString(path, "a path"));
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
  return { key: native.timerKey(), time: native.stepTime(), isClock, state, emit, fail: event.fail };
}
