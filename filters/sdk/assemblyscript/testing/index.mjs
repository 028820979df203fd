// Runs your filter under Node's test runner, with no agent.
//
// This stands in for the host, with fields, state and timers. It has no sandbox and takes any channel's name, and a
// trap is thrown as an error. Its time starts at 0, and serves as both the clock and the watermark. An event's
// timestamp header moves that time forward, as does advanceTo. No event is late. To test lateness, limits and restarts,
// use `sluice filter test`.
import { execSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Host } from "./host.mjs";

/**
 * @typedef {object} Event
 * @property {string | null} body Is null if it is missing, as in a Kafka tombstone.
 * @property {Record<string, string>} [headers]
 * @property {string[]} [channels] Are those that the filter has routed the event to, sorted.
 *
 * @typedef {object} Result
 * @property {Event[]} events
 * @property {(string | null)[]} bodies
 * @property {string[]} failures Has the reason for each event or timer that failed.
 */

/** @type {WebAssembly.Module | undefined} */
let compiled;

/** Compiles the project in the current folder, so that a test never runs a stale module. */
function compile() {
  const folder = mkdtempSync(".build-");
  try {
    const file = join(folder, "filter.wasm");
    execSync(`npx --yes --package assemblyscript@0.28.20 asc --outFile ${file}`);
    return new WebAssembly.Module(readFileSync(file));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * Starts a new instance of the filter, with a state of its own. It throws if the filter refuses the config.
 *
 * @param {{params?: Record<string, unknown>, files?: Record<string, string>}} config files has each lookup file's content.
 */
export function start({ params = {}, files = {} } = {}) {
  compiled ??= compile();
  const host = new Host(compiled, files);
  const [refusal] = host.init(params).failures;
  if (refusal !== undefined) throw new Error(refusal);
  return new Filter(host);
}

class Filter {
  #host;

  /** @param {Host} host */
  constructor(host) {
    this.#host = host;
  }

  /**
   * Passes events, or just bodies, through the filter. The result also has what came of the timers that they made due.
   *
   * @param {...(Event | string)} events
   */
  send(...events) {
    return resultOf(events.flatMap((event) => this.#host.send(typeof event === "string" ? { body: event } : event)));
  }

  /**
   * Moves the time forward, and fires the timers that are then due.
   *
   * @param {number} millis since the Unix epoch
   */
  advanceTo(millis) {
    return resultOf(this.#host.advanceTo(BigInt(millis)));
  }

  /** Calls the function given to onTick. */
  tick(isLast = false) {
    return resultOf([this.#host.tick(isLast)]);
  }

  /**
   * Returns all that the filter has added to a counter.
   *
   * @param {string} name
   */
  counter(name) {
    return this.#host.counters.get(name) ?? 0;
  }

  /** Returns the keys that have not expired, with their values. */
  state() {
    return this.#host.liveState();
  }
}

/** @returns {Result} */
function resultOf(outcomes) {
  const events = outcomes.flatMap((outcome) => outcome.events);
  return {
    events,
    bodies: events.map((event) => event.body),
    failures: outcomes.flatMap((outcome) => outcome.failures),
  };
}
