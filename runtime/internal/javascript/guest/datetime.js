// Intl.DateTimeFormat.

/** @import { Options } from "./patterns.js" */

import { native } from "./native.js";
import { dateParts, isNumber, locales, patternFor, timeParts, unsupported } from "./patterns.js";

const months = "January February March April May June July August September October November December".split(" ");
const weekdays = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");

const numbers = ["numeric", "2-digit"];
const names = ["long", "short", "narrow"];
/** The values that each option may have. Any option that is not here is ignored, as the standard says. */
const choices = {
  weekday: names,
  era: ["short"],
  year: numbers,
  month: [...numbers, ...names],
  day: numbers,
  dayPeriod: [],
  hour: numbers,
  minute: numbers,
  second: numbers,
  fractionalSecondDigits: [1, 2, 3],
  timeZoneName: ["short", "shortOffset", "longOffset"],
  hourCycle: ["h11", "h12", "h23", "h24"],
  dateStyle: ["full", "long", "medium", "short"],
  timeStyle: ["long", "medium", "short"],
  calendar: ["gregory"],
  numberingSystem: ["latn"],
};

const defaultDate = { year: "numeric", month: "numeric", day: "numeric" };
const defaultTime = { hour: "numeric", minute: "numeric", second: "numeric" };

/** @type {Record<string, Options>} */
const dateStyles = {
  full: { ...defaultDate, weekday: "long", month: "long" },
  long: { ...defaultDate, month: "long" },
  medium: { ...defaultDate, month: "short" },
  short: { ...defaultDate, year: "2-digit" },
};
/** @type {Record<string, Options>} */
const timeStyles = {
  long: { ...defaultTime, timeZoneName: "short" },
  medium: defaultTime,
  short: { hour: "numeric", minute: "numeric" },
};

/** The abbreviations that en-US has, with their offsets in hours. @type {Record<string, number>} */
const american = {
  AST: -4,
  ADT: -3,
  EST: -5,
  EDT: -4,
  CST: -6,
  CDT: -5,
  MST: -7,
  MDT: -6,
  PST: -8,
  PDT: -7,
  AKST: -9,
  AKDT: -8,
  HST: -10,
};

/**
 * Returns the first of some locales, with its usual region if it has none.
 * @param {unknown} requested
 */
export function firstLocale(requested) {
  const name = `${[requested].flat()[0] ?? "en-US"}`;
  const wanted = name === "default" ? "en" : name.toLowerCase();
  return Object.keys(locales).find((tag) => tag.toLowerCase() === wanted || tag.startsWith(`${wanted}-`)) ?? name;
}

/**
 * @param {string} tag
 * @param {Options} given
 * @param {"date" | "time" | "both" | undefined} method which method of Date is formatting, if one is
 */
function resolve(tag, given, method) {
  /** @type {Options} */
  const options = {};
  for (const [name, values] of Object.entries(choices)) {
    const value = given[name];
    if (value === undefined) continue;
    if (!values.some((choice) => choice === value)) throw unsupported(`${name}: "${value}"`);
    options[name] = value;
  }
  const hasDate = dateParts.some((part) => part !== "era" && part in options);
  const hasTime = timeParts.some((part) => part in options);
  if (options.dateStyle || options.timeStyle) {
    if (tag !== "en-US") throw unsupported(`dateStyle or timeStyle in ${tag}`);
    if (hasDate || hasTime || options.timeZoneName) throw new TypeError("a style cannot be used with single parts");
    if ((method === "date" && options.timeStyle) || (method === "time" && options.dateStyle)) {
      throw new TypeError(`this method shows only the ${method}; use toLocaleString`);
    }
    Object.assign(options, dateStyles[`${options.dateStyle}`], timeStyles[`${options.timeStyle}`]);
  } else {
    const hasNeither = !hasDate && !hasTime;
    if (method === "date" ? !hasDate : method !== "time" && hasNeither) Object.assign(options, defaultDate);
    if (method === "time" ? !hasTime : method === "both" && hasNeither) Object.assign(options, defaultTime);
  }
  if (given.hour12 !== undefined) options.hourCycle = given.hour12 ? "h12" : "h23";
  options.hourCycle ??= locales[tag].periods ? "h12" : "h23";
  return options;
}

export class Formatter {
  /**
   * @param {unknown} requested
   * @param {Options} given
   * @param {"date" | "time" | "both"} [method]
   */
  constructor(requested, given = {}, method = undefined) {
    this.tag = firstLocale(requested);
    if (!Object.hasOwn(locales, this.tag)) throw unsupported(`the locale "${this.tag}"`);
    this.zone = `${given.timeZone ?? native.localZone()}`.replace(/^(etc\/)?(utc|gmt)$/i, "UTC");
    try {
      native.zoneAt(this.zone, 0);
    } catch (error) {
      throw new RangeError(/** @type {Error} */ (error).message);
    }
    this.options = resolve(this.tag, given, method);
    this.pieces = patternFor(this.tag, this.options).split(/[{}]/);
  }

  /** @param {Date | number} date */
  toParts(date = Date.now()) {
    const millis = new Date(Number(date)).getTime();
    if (Number.isNaN(millis)) throw new RangeError("Invalid time value");
    const [offset, abbreviation] = native.zoneAt(this.zone, millis);
    const local = new Date(millis + offset * 1000);
    const parts = this.pieces.map((piece, i) => {
      if (i % 2 === 0) return { type: "literal", value: piece };
      return {
        type: piece,
        value: piece === "timeZoneName" ? this.zoneName(offset, abbreviation) : this.show(piece, local),
      };
    });
    return parts.filter((part) => part.value !== "");
  }

  /** @param {Date | number} [date] */
  format(date) {
    return this.toParts(date).reduce((text, part) => text + part.value, "");
  }

  /**
   * @param {string} part
   * @param {Date} local a time whose fields in UTC are those to show
   */
  show(part, local) {
    const width = this.options[part];
    const year = local.getUTCFullYear();
    const hour = local.getUTCHours();
    switch (part) {
      case "weekday":
        return shorten(weekdays[local.getUTCDay()], width);
      case "era":
        return year > 0 ? "AD" : "BC";
      case "year":
        return digits(year > 0 ? year : 1 - year, width);
      case "month":
        return isNumber(width) ? digits(local.getUTCMonth() + 1, width) : shorten(months[local.getUTCMonth()], width);
      case "day":
        return digits(local.getUTCDate(), width);
      case "hour":
        return digits(
          { h11: hour % 12, h12: hour % 12 || 12, h24: hour || 24 }[`${this.options.hourCycle}`] ?? hour,
          width,
        );
      case "minute":
        return digits(local.getUTCMinutes(), width);
      case "second":
        return digits(local.getUTCSeconds(), width);
      case "fractionalSecond":
        return `${1000 + local.getUTCMilliseconds()}`.slice(1, 1 + Number(this.options.fractionalSecondDigits));
      default:
        return locales[this.tag].periods?.[hour < 12 ? 0 : 1] ?? "";
    }
  }

  /**
   * @param {number} offset in seconds
   * @param {string} abbreviation
   */
  zoneName(offset, abbreviation) {
    const style = this.options.timeZoneName;
    const isKnown = abbreviation === "UTC" || abbreviation === "GMT" || american[abbreviation] * 3600 === offset;
    if (style === "short" && isKnown) return abbreviation;
    const clock = new Date(Math.abs(offset) * 1000).toISOString().slice(11, 19).replace(/:00$/, "");
    const size = style === "longOffset" ? clock : clock.replace(/^0|:00$/g, "");
    return `GMT${offset < 0 ? "-" : "+"}${size}`;
  }
}

/** @type {(n: number, width: unknown) => string} */
const digits = (n, width) => (width === "2-digit" ? `0${n}`.slice(-2) : `${n}`);

/** @type {(name: string, width: unknown) => string} */
const shorten = (name, width) => (width === "long" ? name : name.slice(0, width === "short" ? 3 : 1));

/** @type {WeakMap<object, Formatter>} */
const formatters = new WeakMap();

/**
 * It may be called without `new`, and so cannot be a class.
 * @param {unknown} [requested]
 * @param {Options} [options]
 */
export function DateTimeFormat(requested, options) {
  const format = Object.create(new.target?.prototype ?? DateTimeFormat.prototype);
  formatters.set(format, new Formatter(requested, options));
  return format;
}

/** @param {object} format */
const formatterOf = (format) => /** @type {Formatter} */ (formatters.get(format));

DateTimeFormat.prototype = {
  constructor: DateTimeFormat,

  get format() {
    const formatter = formatterOf(this);
    return formatter.format.bind(formatter);
  },

  /** @param {Date | number} [date] */
  formatToParts(date) {
    return formatterOf(this).toParts(date);
  },

  resolvedOptions() {
    const { tag, zone, options } = formatterOf(this);
    const { hourCycle, ...parts } = options;
    const clock = options.hour ? { hourCycle, hour12: hourCycle === "h11" || hourCycle === "h12" } : {};
    return { locale: tag, calendar: "gregory", numberingSystem: "latn", timeZone: zone, ...clock, ...parts };
  },
};
