import { native } from "./native.js";
import { plain } from "./numbers.js";

/**
 * Shows a thrown or logged value. An error comes with its stack, which the host puts in terms of the source files.
 * @param {unknown} value
 * @returns {string}
 */
export function describe(value) {
  try {
    if (value instanceof Error) return `${value}\n${value.stack ?? ""}`.trimEnd();
    if (typeof value !== "object" || value === null) return String(value);
    return toJSON(value instanceof Map || value instanceof Set ? [...value] : value);
  } catch {
    return Object.prototype.toString.call(value); // it holds itself, or its own methods throw
  }
}

/** @param {object} value */
function toJSON(value) {
  try {
    return `${JSON.stringify(value)}`;
  } catch {
    return `${plain.stringify(value)}`; // it has a copy of a rounded number
  }
}

/**
 * Joins values with spaces. If the first is a string, each of its placeholders, such as %s, takes one of the others.
 * @param {unknown[]} values
 */
function format(values) {
  const [first, ...rest] = values;
  if (typeof first !== "string" || rest.length === 0) return values.map(describe).join(" ");
  const filled = first.replace(/%[sdifjoO]/g, (mark) => (rest.length > 0 ? describe(rest.shift()) : mark));
  return [filled, ...rest.map(describe)].join(" ");
}

/**
 * @param {number} level
 * @returns {(...values: unknown[]) => void}
 */
function logger(level) {
  return (...values) => native.log(level, format(values));
}

const [debug, info, warn, error] = [0, 1, 2, 3].map(logger);

/**
 * @param {unknown} condition
 * @param {unknown[]} values
 */
function assert(condition, ...values) {
  if (!condition) error("Assertion failed:", format(values));
}

Object.assign(globalThis, { console: { debug, log: info, info, dir: info, warn, error, trace: debug, assert } });
