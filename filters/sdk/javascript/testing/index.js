// Runs a filter under Node's test runner, with no agent: `import { start } from "sluice/testing"`.
//
// This stands in for Sluice, with fields, state and timers. It has no sandbox, and takes any channel's name.
// Its time starts at 0, and serves as both the clock and the watermark. An event's
// timestamp header moves that time forward, as does advanceTo. No event is late. To test lateness, limits and restarts,
// use `sluice filter test`.

/** @import * as api from "../sluice.js" */
/** @import { Draft } from "./host.js" */

import { Host, now } from "./host.js";
import "./natives.js";
import { currentTimer, emit, expire, Event as SdkEvent } from "../guest/event.js";
import { checkResult } from "../guest/result.js";

/**
 * @typedef {{ body: string | null, headers?: Record<string, string>, channels?: string[] }} Event
 * Its body is null if that is missing, as in a Kafka tombstone. Its channels are those that the filter chose, sorted.
 *
 * @typedef {{ events: Event[], bodies: (string | null)[], failures: string[] }} Result
 * It has a reason for each event or timer that failed.
 *
 * @typedef {{
 *   default(event: api.Event): unknown,
 *   setup?(setup: api.Setup): unknown,
 *   onTimer?(timer: api.Timer): unknown,
 *   tick?(tick: api.Tick): unknown,
 * }} Script
 */

/**
 * Starts a filter with an empty state, and throws if it refuses the config. `files` has each lookup file's content.
 * @param {Script} script all the exports, as from `import * as script from "./filter.js"`
 * @param {{ params?: Record<string, unknown>, files?: Record<string, string> }} config
 */
export async function start(script, { params = {}, files = {} } = {}) {
  const host = new Host(files);
  const texts = Object.entries(params).map(([name, value]) => [
    name,
    typeof value === "string" ? value : JSON.stringify(value),
  ]);
  now.host = host;
  await script.setup?.({ params: Object.fromEntries(texts), singleInstance() {}, keepState() {}, tickEvery() {} });
  return new Filter(script, host);
}

class Filter {
  #script;
  #host;

  /**
   * @param {Script} script
   * @param {Host} host
   */
  constructor(script, host) {
    this.#script = script;
    this.#host = host;
  }

  /**
   * Passes events, or just bodies, through the filter. The result also has what came of the timers that they made due.
   * @param {...(Event | string)} events
   */
  async send(...events) {
    const result = emptyResult();
    for (const given of events) {
      const { body, headers = {} } = typeof given === "string" ? { body: given } : given;
      const time = Number(headers.timestamp ?? this.#host.watermark);
      await this.#fire(time, result);
      this.#host.time = time;
      const draft = { body, headers: new Map(Object.entries(headers)), channels: new Set() };
      const event = new SdkEvent();
      await this.#step(draft, result, () => this.#script.default(event));
      expire(event);
    }
    return result;
  }

  /**
   * Moves the time forward, and fires the timers that are then due.
   * @param {number} millis since the Unix epoch
   */
  async advanceTo(millis) {
    const result = emptyResult();
    await this.#fire(millis, result);
    return result;
  }

  /** Calls the filter's `tick`. */
  async tick(last = false) {
    const result = emptyResult();
    await this.#step(undefined, result, () => this.#script.tick?.({ last, emit }));
    return result;
  }

  /**
   * Returns all that the filter has added to a counter.
   * @param {string} name
   */
  counter(name) {
    return this.#host.counters.get(name) ?? 0;
  }

  /** Returns the keys that have not expired, with their values. */
  state() {
    return Object.fromEntries(this.#host.entries());
  }

  /**
   * @param {number} until
   * @param {Result} result
   */
  async #fire(until, result) {
    const host = this.#host;
    host.watermark = Math.max(host.watermark, until);
    for (let timer = host.takeDueTimer(); timer; timer = host.takeDueTimer()) {
      const { isClock } = timer;
      await this.#step(undefined, result, () => this.#script.onTimer?.(currentTimer(isClock)));
    }
    host.time = host.watermark;
  }

  /**
   * @param {Draft | undefined} draft
   * @param {Result} result
   * @param {() => unknown} handle
   */
  async #step(draft, result, handle) {
    const host = this.#host;
    const undo = host.begin(draft);
    now.host = host;
    try {
      checkResult(await handle());
    } catch (thrown) {
      host.failure ??= String(thrown);
    }
    if (host.failure !== undefined) {
      undo();
      result.failures.push(host.failure);
      return;
    }
    for (const { body, headers, channels } of draft && !host.dropped ? [draft, ...host.emitted] : host.emitted) {
      result.events.push({ body, headers: Object.fromEntries(headers), channels: [...channels].sort() });
      result.bodies.push(body);
    }
  }
}

/** @returns {Result} */
const emptyResult = () => ({ events: [], bodies: [], failures: [] });
