/** @import * as api from "sluice" */

import { parseJSON } from "./json.js";
import { native, writable } from "./native.js";
import { strictJSON } from "./strict.js";

/**
 * What `add` last returned.
 * @type {number | bigint | undefined}
 */
export let lastSum;

/** @type {api.State} */
export const state = Object.freeze(
  /** @satisfies {api.State} */ ({
    get: (key) => native.stateGet(writable(key)),
    put: (key, value, ttl) => native.statePut(writable(key), writable(value), lifetime(ttl)),
    delete: (key) => native.stateDelete(writable(key)),

    getJSON(key) {
      const json = state.get(key);
      return json === undefined ? undefined : parseJSON(json);
    },
    putJSON: (key, value, ttl) => state.put(key, strictJSON(value), ttl),

    add(key, amount = 1, ttl = undefined) {
      if (typeof amount !== "bigint" && !Number.isSafeInteger(amount)) {
        throw new TypeError(`add takes a whole number, not ${String(amount)}; use put for other values`);
      }
      const sum = native.stateAdd(writable(key), typeof amount === "bigint" ? String(amount) : amount, lifetime(ttl));
      lastSum = typeof sum === "string" ? BigInt(sum) : sum;
      return /** @type {number} */ (lastSum);
    },

    *scan(prefix = "") {
      const start = writable(prefix);
      for (let entry = native.stateScan(start, undefined); entry; ) {
        const key = entry[0];
        yield entry;
        entry = native.stateScan(start, key);
      }
    },

    setTimer: (key, at) => native.setTimer(writable(key), millis(at), false),
    setClockTimer: (key, at) => native.setTimer(writable(key), millis(at), true),
    cancelTimer: (key) => native.cancelTimer(writable(key), false),
    cancelClockTimer: (key) => native.cancelTimer(writable(key), true),
    time: () => native.stepTime(),
    watermark: () => native.watermark(),
  }),
);

/** @param {number | undefined} ttl */
function lifetime(ttl) {
  if (ttl === undefined) return 0;
  if (typeof ttl !== "number" || !(ttl >= 0 && ttl <= Number.MAX_SAFE_INTEGER)) {
    throw new RangeError(`a ttl is a number of milliseconds, not ${String(ttl)}`);
  }
  return Math.ceil(ttl);
}

/** @param {number | Date} at */
function millis(at) {
  const time = at instanceof Date ? at.getTime() : at;
  if (typeof time !== "number" || !Number.isSafeInteger(Math.ceil(time))) {
    throw new RangeError(`a timer's time is a Date or milliseconds since 1970, not ${String(at)}`);
  }
  return Math.ceil(time);
}
