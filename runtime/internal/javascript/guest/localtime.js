// The engine takes a local time for UTC when it looks up the zone's offset, which is wrong near a change of the clocks.
// So outside UTC, each way to make a Date from a local time is replaced.

import { native } from "./native.js";

const EngineDate = Date;
const { parse: engineParse } = Date;
const MINUTE = 60_000;

/**
 * Runs a function of the engine whose only use of the zone is to interpret a local time. It must not run the script.
 * @param {() => number} interpret
 */
function onWallClock(interpret) {
  native.setWallClock(true);
  try {
    return interpret();
  } finally {
    native.setWallClock(false);
  }
}

/** @param {number} reading a time whose fields in UTC are those on the local clock */
function momentOf(reading) {
  return reading + onWallClock(() => new EngineDate(reading).getTimezoneOffset()) * MINUTE;
}

/** @param {unknown} text */
function parse(text) {
  const string = `${text}`;
  return onWallClock(() => engineParse(string));
}

/**
 * Returns the arguments of `new Date` with any local time made into a moment.
 * @param {any[]} args
 */
function withMoment(args) {
  if (args.length > 1) return [momentOf(Reflect.apply(EngineDate.UTC, undefined, args))];
  const [value] = args;
  const isObject = typeof value === "object" && value !== null && !(value instanceof EngineDate);
  const primitive = isObject ? primitiveOf(value) : value;
  return typeof primitive === "string" ? [parse(primitive)] : args;
}

/** @param {any} object */
function primitiveOf(object) {
  const value = object[Symbol.toPrimitive]?.("default") ?? object.valueOf();
  return typeof value === "object" ? String(object) : value;
}

/** @param {string} part such as "Hours" */
function localSetter(part) {
  const setInUTC = Reflect.get(EngineDate.prototype, `setUTC${part}`);
  /** @type {(this: Date, ...args: unknown[]) => number} */
  return function (...args) {
    const reading = new EngineDate(this.getTime() - this.getTimezoneOffset() * MINUTE);
    return this.setTime(momentOf(setInUTC.apply(reading, args)));
  };
}

/** @type {(this: Date, year: number) => number} */
function setYear(year) {
  return this.setFullYear(new EngineDate(EngineDate.UTC(year)).getUTCFullYear());
}

if (native.localZone() !== "UTC") {
  const LocalDate = new Proxy(EngineDate, {
    construct: (target, args, subclass) => Reflect.construct(target, withMoment(args), subclass),
  });
  for (const part of ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds", "Milliseconds"]) {
    Object.assign(EngineDate.prototype, { [`set${part}`]: localSetter(part) });
  }
  Object.assign(EngineDate.prototype, { constructor: LocalDate, setYear });
  Object.assign(EngineDate, { parse });
  Object.assign(globalThis, { Date: LocalDate });
}
