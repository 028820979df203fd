// Intl, and the methods that take a locale. The engine has those methods, but ignores their arguments.

/** @import { Options } from "./patterns.js" */

import { DateTimeFormat, Formatter, firstLocale } from "./datetime.js";
import { native } from "./native.js";
import { unsupported } from "./patterns.js";

/**
 * @param {object} target
 * @param {Record<string, Function>} methods
 */
function replaceMethods(target, methods) {
  for (const [name, value] of Object.entries(methods)) {
    Object.defineProperty(target, name, { value, writable: true, configurable: true });
  }
}

/**
 * @param {string} method
 * @param {Options} rest the options that the method does not have
 */
function refuseOptions(method, rest) {
  const name = Object.keys(rest).find((name) => rest[name] !== undefined);
  if (name !== undefined) throw unsupported(`the option ${name} of ${method}`);
}

/**
 * @param {"date" | "time" | "both"} method
 * @returns {(this: Date, locale?: unknown, options?: Options) => string}
 */
function dateMethod(method) {
  return function (locale, options) {
    return Number.isNaN(this.getTime()) ? "Invalid Date" : new Formatter(locale, options, method).format(this);
  };
}

replaceMethods(Date.prototype, {
  toLocaleString: dateMethod("both"),
  toLocaleDateString: dateMethod("date"),
  toLocaleTimeString: dateMethod("time"),
});

/**
 * Writes a number as en-US does. It rounds the shortest decimal form, with a half going away from zero.
 * @this {number | bigint}
 * @param {unknown} [locale]
 * @param {Options} options
 */
function numberToLocaleString(locale, options = {}) {
  const { minimumFractionDigits, maximumFractionDigits, useGrouping = true, ...rest } = options;
  refuseOptions("toLocaleString", rest);
  if (!/^en-(US|GB|CA)$/.test(firstLocale(locale))) throw unsupported(`a number in the locale "${locale}"`);
  const least = Number(minimumFractionDigits ?? 0);
  const most = Number(maximumFractionDigits ?? Math.max(least, 3));
  if (!(least >= 0 && least <= most && most <= 100)) throw new RangeError("the fraction digits are out of range");

  const value = this.valueOf();
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  const decimal = /(\d+)\.?(\d*)(?:e(.+))?/.exec(String(value));
  if (!decimal) return Number.isNaN(value) ? "NaN" : `${sign}∞`;
  const shift = Number(decimal[3] ?? 0) - decimal[2].length + most;
  const power = 10n ** BigInt(Math.abs(shift));
  const exact = BigInt(decimal[1] + decimal[2]);
  const rounded = String(shift >= 0 ? exact * power : (exact + power / 2n) / power).padStart(most + 1, "0");
  const whole = rounded.slice(0, rounded.length - most);
  const fraction = rounded.slice(whole.length).replace(/0+$/, "").padEnd(least, "0");
  return sign + (useGrouping ? whole.replace(/\B(?=(\d{3})+$)/g, ",") : whole) + (fraction && `.${fraction}`);
}

replaceMethods(Number.prototype, { toLocaleString: numberToLocaleString });
replaceMethods(BigInt.prototype, { toLocaleString: numberToLocaleString });

/** @type {(this: unknown[], locale?: unknown, options?: Options) => string} */
function listToLocaleString(locale, options) {
  return Array.from(this, (/** @type {any} */ item) => item?.toLocaleString(locale, options) ?? "").join(",");
}

replaceMethods(Array.prototype, { toLocaleString: listToLocaleString });
replaceMethods(Object.getPrototypeOf(Uint8Array.prototype), { toLocaleString: listToLocaleString });

/** What a sensitivity adds to a language tag. @type {Record<string, string>} */
const strengths = { base: "-ks-level1", accent: "-ks-level2", variant: "" };

/**
 * @param {"toLowerCase" | "toUpperCase"} method
 * @returns {(this: string, locale?: unknown) => string}
 */
function caseMethod(method) {
  return function (locale) {
    // Only these languages have rules of their own.
    if (/^(az|el|hy|lt|tr)\b/i.test(firstLocale(locale))) throw unsupported(`letter case in the locale "${locale}"`);
    return String(this)[method]();
  };
}

replaceMethods(String.prototype, {
  toLocaleLowerCase: caseMethod("toLowerCase"),
  toLocaleUpperCase: caseMethod("toUpperCase"),

  /** @type {(this: string, other: unknown, locale?: unknown, options?: Options) => number} */
  localeCompare(other, locale, { numeric, sensitivity = "variant", ...rest } = {}) {
    refuseOptions("localeCompare", rest);
    const strength = strengths[`${sensitivity}`];
    if (strength === undefined) throw unsupported(`sensitivity: "${sensitivity}"`);
    const settings = (numeric ? "-kn-true" : "") + strength;
    const tag = (locale === undefined ? "en" : firstLocale(locale)) + (settings && `-u${settings}`);
    return native.collate(tag, String(this), String(other));
  },
});

const intl = { DateTimeFormat };
for (const name of "Collator DisplayNames ListFormat Locale NumberFormat PluralRules RelativeTimeFormat Segmenter".split(
  " ",
)) {
  function missing() {
    throw unsupported(`Intl.${name}`);
  }
  replaceMethods(intl, { [name]: missing });
}
Object.assign(globalThis, { Intl: intl });
