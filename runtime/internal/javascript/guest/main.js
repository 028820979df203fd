// What the host calls.

/** @import * as api from "sluice" */

import { describe } from "./console.js";
import { nodeCrypto } from "./crypto.js";
import "./encoding.js";
import { currentTimer, emit, event, forgetEvent } from "./event.js";
import * as sluice from "./index.js";
import "./intl.js";
import { native, pairMap } from "./native.js";
import { forgetNumbers } from "./numbers.js";
import "./url.js";

/**
 * @typedef {{
 *   default: (event: api.Event) => unknown,
 *   setup?: (setup: api.Setup) => unknown,
 *   tick?: (tick: api.Tick) => unknown,
 *   onTimer?: (timer: api.Timer) => unknown,
 * }} Script
 */

// The kinds of step, as the host numbers them.
const [done, eventStep, timerStep, clockTimerStep] = [0, 1, 2, 3];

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
 * Runs the script's top level and its setup. Returns the function that works through steps, or else tells the host why not.
 * @param {(provided: typeof modules) => Script | Script["default"] | undefined} bundle
 */
export default function start(bundle) {
  try {
    const exported = bundle(modules);
    native.runJobs();
    const script = typeof exported === "function" ? { ...exported, default: exported } : exported;
    if (typeof script?.default !== "function") {
      return native.crash("its default export must be a function, as in: export default function (event) { ... }");
    }
    setUp(script);
    return loop({ ...script });
  } catch (thrown) {
    return native.crash(describe(thrown));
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

/** @param {Script} script */
function loop({ default: onEvent, onTimer, tick }) {
  const { next } = native;
  return () => {
    for (let kind = next(); kind !== done; kind = next()) {
      forgetEvent();
      forgetNumbers();
      try {
        let result;
        if (kind === eventStep) result = onEvent(event);
        else if (kind === timerStep || kind === clockTimerStep)
          result = onTimer?.(currentTimer(kind === clockTimerStep));
        else result = tick?.({ last: native.isLast(), emit });
        if (result !== undefined) finish(result);
      } catch (thrown) {
        native.crash(describe(thrown));
      }
    }
  };
}

/**
 * If a handler has returned a promise, runs it to its end, and throws what it throws.
 * @param {unknown} result
 */
function finish(result) {
  if (!(result instanceof Promise)) return;
  /** @type {() => void} */
  let outcome = () => {
    throw new Error("the function awaits something that can never happen; a script has no network and no setTimeout");
  };
  result.then(
    () => {
      outcome = () => {};
    },
    (thrown) => {
      outcome = () => {
        throw thrown;
      };
    },
  );
  native.runJobs();
  outcome();
}
