// How each locale writes dates and times. A pattern is text with parts in braces, such as "{month}/{day}".
// Only what is listed here can be formatted: a guess could be wrong, and nobody would notice.

/** @typedef {Record<string, string | number | boolean | undefined>} Options */

/**
 * @typedef {{ date: string, padsDate: boolean, joiner: string, point: string, hour?: string, periods?: string[] }} Locale
 * `padsDate` says that a numeric month or day has two digits. `hour` is the pattern for an hour alone.
 * A locale has `periods` if its clock has 12 hours.
 */

/** @type {Record<string, Locale>} */
export const locales = {
  "en-US": { date: "{month}/{day}/{year}", padsDate: false, joiner: ", ", point: ".", periods: ["AM", "PM"] },
  "en-CA": { date: "{year}-{month}-{day}", padsDate: true, joiner: ", ", point: ".", periods: ["a.m.", "p.m."] },
  "en-GB": { date: "{day}/{month}/{year}", padsDate: true, joiner: ", ", point: "." },
  "de-DE": { date: "{day}.{month}.{year}", padsDate: false, joiner: ", ", point: ",", hour: "{hour} Uhr" },
  "fr-FR": { date: "{day}/{month}/{year}", padsDate: true, joiner: " ", point: ",", hour: "{hour} h" },
  "sv-SE": { date: "{year}-{month}-{day}", padsDate: true, joiner: " ", point: "," },
};

/** The patterns of en-US, by the parts that they show. "name" is a month in letters. @type {Record<string, string>} */
const englishDates = {
  year: "{year}",
  month: "{month}",
  name: "{month}",
  day: "{day}",
  weekday: "{weekday}",
  "year month": "{month}/{year}",
  "year name": "{month} {year}",
  "month day": "{month}/{day}",
  "name day": "{month} {day}",
  "year month day": "{month}/{day}/{year}",
  "year name day": "{month} {day}, {year}",
  "year month day era": "{month}/{day}/{year} {era}",
  "year name day era": "{month} {day}, {year} {era}",
  "weekday month day": "{weekday}, {month}/{day}",
  "weekday name day": "{weekday}, {month} {day}",
  "weekday year month day": "{weekday}, {month}/{day}/{year}",
  "weekday year name day": "{weekday}, {month} {day}, {year}",
};

export const dateParts = ["weekday", "year", "month", "day", "era"];
export const timeParts = ["hour", "minute", "second", "fractionalSecondDigits"];

/** @param {string} what */
export function unsupported(what) {
  return new RangeError(`${what} is not available in a script; docs/scripts.md lists what is`);
}

/** @param {unknown} width */
export const isNumber = (width) => width === "numeric" || width === "2-digit";

/**
 * Returns the pattern for some options, and changes their widths to those that the locale uses.
 * @param {string} tag
 * @param {Options} options
 */
export function patternFor(tag, options) {
  const date = datePattern(tag, options);
  const time = timePattern(tag, options);
  let joiner = locales[tag].joiner;
  if (options.timeZoneName && (date === "{weekday}" || (time && !options.minute))) {
    throw unsupported("a zone's name beside only a weekday or an hour");
  }
  if (date === "{weekday}" && time && (!time.includes("dayPeriod") || time.includes("fraction"))) {
    throw unsupported("a weekday with this form of time");
  }
  if (date === "{weekday}") joiner = " ";
  else if (options.month === "long") joiner = " at ";
  const pattern = date && time ? date + joiner + time : date + time;
  if (!options.timeZoneName) return pattern;
  if (tag !== "en-US" && options.timeZoneName !== "longOffset") throw unsupported(`a zone's name in ${tag}`);
  if (tag === "fr-FR" || tag === "sv-SE") throw unsupported(`a zone's name in ${tag}`);
  return `${pattern}${time ? " " : joiner}{timeZoneName}`;
}

/**
 * @param {string} tag
 * @param {Options} options
 */
function datePattern(tag, options) {
  const shown = dateParts.filter((part) => options[part] !== undefined).join(" ");
  if (shown === "") return "";
  const parts = isNumber(options.month) ? shown : shown.replace("month", "name");
  if (tag === "en-US" && englishDates[parts]) return englishDates[parts];
  if (parts !== "year month day" || options.month !== options.day) throw unsupported(`this form of date in ${tag}`);
  if (locales[tag].padsDate) Object.assign(options, { month: "2-digit", day: "2-digit" });
  return locales[tag].date;
}

/**
 * @param {string} tag
 * @param {Options} options
 */
function timePattern(tag, options) {
  const locale = locales[tag];
  const count = timeParts.filter((part) => options[part] !== undefined).length;
  if (count === 0) return "";
  const hasGap = timeParts.slice(0, count).some((part) => options[part] === undefined);
  const has12Hours = options.hourCycle === "h12" || options.hourCycle === "h11";
  const mixesWidths = options.hour === "numeric" && (options.minute === "2-digit" || options.second === "2-digit");
  if (hasGap || (!locale.periods && (options.hourCycle !== "h23" || mixesWidths)))
    throw unsupported(`this form of time in ${tag}`);

  if (!has12Hours) options.hour = "2-digit";
  if (count > 1) options.minute = "2-digit";
  if (count > 2) options.second = "2-digit";
  const pieces = ["{hour}", ":{minute}", ":{second}", `${locale.point}{fractionalSecond}`];
  const clock = count === 1 && locale.hour ? locale.hour : pieces.slice(0, count).join("");
  return has12Hours ? `${clock} {dayPeriod}` : clock;
}
