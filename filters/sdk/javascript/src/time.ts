import type * as api from "sluice";

const clock = String.raw`(\d\d):(\d\d):(\d\d)(?:[.,](\d{1,3})\d*)?(?:[Zz]| ?([+-])(\d\d):?(\d\d))?$`;
const rfc3339 = new RegExp(String.raw`^(\d{4})-(\d\d)-(\d\d)[Tt ]${clock}`);
const accessLog = new RegExp(String.raw`^(\d\d)/([A-Za-z]{3})/(\d{4}):${clock}`);
const epoch = /^(\d{1,19})(?:[.,](\d{1,3})\d*)?$/;

const months = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const monthDays = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
const fourCenturies = 146_097 * 86_400_000;

export const parseTime: typeof api.parseTime = (input) => {
  const text = String(input);
  if (text[4] === "-") {
    const parts = rfc3339.exec(text);
    return parts ? moment(+parts[1], +parts[2] - 1, +parts[3], parts) : undefined;
  }
  if (text[2] === "/") {
    const parts = accessLog.exec(text);
    return parts ? moment(+parts[3], months.indexOf(parts[2].toLowerCase()), +parts[1], parts) : undefined;
  }
  const parts = epoch.exec(text);
  if (!parts) return undefined;
  const digits = parts[1];
  if (digits.length <= 11) return +digits * 1000 + thousandths(parts[2]);
  return +(digits.length <= 14 ? digits : digits.slice(0, digits.length <= 17 ? -3 : -6));
};

/** `month` counts from 0, and `parts` has the groups of `clock` from 4 on. */
function moment(year: number, month: number, day: number, parts: string[]): number | undefined {
  const hour = +parts[4];
  const minute = +parts[5];
  const second = +parts[6];
  const zoneHours = +(parts[9] ?? 0);
  const zoneMinutes = +(parts[10] ?? 0);
  const leap = month === 1 && year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  if (!(day >= 1 && day <= (leap ? 29 : monthDays[month]))) return undefined;
  if (hour > 23 || minute > 59 || second > 60 || zoneHours > 23 || zoneMinutes > 59) return undefined;
  const zone = (parts[8] === "-" ? -1 : 1) * (zoneHours * 60 + zoneMinutes);
  // Date.UTC takes the years 0 to 99 for 1900 to 1999, and the calendar repeats every 400 years.
  return Date.UTC(year + 400, month, day, hour, minute - zone, second, thousandths(parts[7])) - fourCenturies;
}

function thousandths(fraction: string | undefined): number {
  return fraction === undefined ? 0 : +fraction.padEnd(3, "0");
}
