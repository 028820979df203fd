// What the host calls.

/** @import * as api from "sluice" */

import { describe } from "./console.js";
import { nodeCrypto } from "./crypto.js";
import "./encoding.js";
import { currentTimer, Event, emit, expire } from "./event.js";
import * as sluice from "./index.js";
import "./intl.js";
import "./localtime.js";
import { native, pairMap } from "./native.js";
import { checkResult } from "./result.js";
import "./url.js";

/**
 * @typedef {{
 *   default: (event: api.Event) => unknown,
 *   setup?: (setup: api.Setup) => unknown,
 *   tick?: (tick: api.Tick) => unknown,
 *   onTimer?: (timer: api.Timer) => unknown,
 * }} Script
 */

// Some kinds of step, as the host numbers them.
const [timerStep, clockTimerStep] = [2, 3];

for (const name of /** @type {const} */ (["get", "set", "remove", "contains", "header", "setHeader"])) {
  Object.assign(Event.prototype, { [name]: native.shortcut(name, Event.prototype[name]) });
}
Object.freeze(Event.prototype); // so that `event.drop = true` throws

let keepsState = false;

const modules = {
  crypto: nodeCrypto,
  /**
   * A bundle calls this for each name that it imports and uses.
   * @param {string} module
   * @param {string} name
   */
  use(module, name) {
    keepsState ||= name === "state";
    return Reflect.get(module === "crypto" ? nodeCrypto : sluice, name);
  },
};

/**
 * Runs the script's top level and its setup. Gives the host its handlers, or else tells it why not.
 * @param {(provided: typeof modules) => Script | Script["default"] | undefined} bundle
 */
export default function start(bundle) {
  try {
    const exported = bundle(modules);
    runJobs();
    const script = typeof exported === "function" ? { ...exported, default: exported } : exported;
    if (typeof script?.default !== "function") {
      return native.crash("its default export must be a function, as in: export default function (event) { ... }");
    }
    setUp(script);
    native.attach(script.default, newEvent, otherSteps({ ...script }), afterStep);
  } catch (thrown) {
    native.crash(describe(thrown));
  }
}

/** @param {Script} script */
function setUp(script) {
  let singleInstance = false;
  let tickMillis = 0;
  keepsState ||= mentionsState(script.default);
  /** @type {api.Setup} */
  const choices = {
    params: Object.setPrototypeOf(Object.fromEntries(pairMap(native.params())), null),
    singleInstance() {
      singleInstance = true;
    },
    keepState() {
      keepsState = true;
    },
    tickEvery(milliseconds) {
      if (!script.tick) throw new Error("the filter calls tickEvery but exports no tick function");
      if (!(milliseconds >= 1 && milliseconds < 2 ** 32)) throw new RangeError("tickEvery takes from 1 ms to 49 days");
      tickMillis = Number(milliseconds);
    },
  };
  try {
    finish(script.setup?.(choices));
    const hasTimers = script.onTimer !== undefined;
    native.declare(singleInstance, tickMillis, keepsState || hasTimers, hasTimers);
  } catch (thrown) {
    // A plain Error is a refusal on purpose. Any other kind is likely a bug, and needs its stack.
    native.refuse(thrown instanceof Error && thrown.name === "Error" ? String(thrown.message) : describe(thrown));
  }
}

/**
 * Reports whether a handler's own text has `event.state`, whatever it calls its parameter.
 * @param {Function} handler
 */
function mentionsState(handler) {
  const text = String(handler);
  const parameter = /^[^(]*\((\w+)/.exec(text)?.[1];
  return parameter !== undefined && new RegExp(`[^\\w.$]${parameter}\\.state\\b`).test(text);
}

/**
 * @param {Script} script
 * @returns {(kind: number, last: boolean) => unknown}
 */
function otherSteps({ onTimer, tick }) {
  return (kind, last) =>
    kind === timerStep || kind === clockTimerStep
      ? onTimer?.(currentTimer(kind === clockTimerStep))
      : tick?.({ last, emit });
}

/** @param {api.Event | undefined} previous */
function newEvent(previous) {
  if (previous) expire(previous);
  return new Event();
}

/**
 * The host leaves this out after a step that gave nothing, threw nothing and left no promise to run.
 * @param {unknown} outcome
 * @param {boolean} threw
 */
function afterStep(outcome, threw) {
  try {
    if (threw) throw outcome;
    checkResult(finish(outcome));
  } catch (thrown) {
    native.crash(describe(thrown));
    native.runJobs(); // so that none is left for the next step
  }
}

/** Runs the callbacks of promises, and throws if one of them fails unnoticed. */
function runJobs() {
  const unhandled = native.runJobs();
  if (unhandled) throw new Error(`a promise failed, and nothing handled that; await it: ${describe(unhandled[0])}`);
}

/**
 * Runs a handler's promises to their end. Returns the handler's result, or throws what it throws.
 * @param {unknown} result
 */
function finish(result) {
  let outcome = () => result;
  if (result instanceof Promise) {
    outcome = () => {
      throw new Error("the function awaits something that can never happen; a script has no network and no setTimeout");
    };
    result.then(
      (value) => {
        outcome = () => value;
      },
      (thrown) => {
        outcome = () => {
          throw thrown;
        };
      },
    );
  }
  runJobs();
  return outcome();
}
