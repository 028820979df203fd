import { Emitted, Event } from "./event.js";
import { native, writable } from "./native.js";
import { lastSum } from "./state.js";

/**
 * Refuses what a handler has returned, if its author must have expected that to have some effect. The value of a call
 * of the SDK, or of an assignment to the body, is harmless, and a short arrow function returns it by the way.
 * @param {unknown} result
 */
export function checkResult(result) {
  if (result === undefined || result instanceof Event || result instanceof Emitted) return;
  if (result === lastSum || isTheBody(result)) return;
  throw new TypeError(
    `the function returned ${kindOf(result)}, which means nothing to Sluice; ` +
      "assign to event.body, or call event.drop() or event.emit(), and return nothing",
  );
}

/** @param {unknown} result */
function isTheBody(result) {
  try {
    const data = writable(result);
    const body = native.body(false);
    return data === body || native.toText(typeof data === "string" ? native.toBytes(data) : data) === body;
  } catch {
    return false; // it cannot be a body, or the step has no event
  }
}

/** @param {any} result */
function kindOf(result) {
  if (result === null || typeof result === "boolean") return String(result);
  if (typeof result !== "object") return `a ${typeof result}`;
  return /Generator$/.test(result[Symbol.toStringTag]) ? "a generator" : "an object";
}
