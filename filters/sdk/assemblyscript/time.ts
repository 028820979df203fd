// Times as text. The readers of dates, times and zones return milliseconds.
import { Bytes, EMPTY, isDigit, peek } from "./bytes";
import { Char, LOWER } from "./char";

export const NOT_A_TIME = i64.MIN_VALUE;

const MONTHS = "janfebmaraprmayjunjulaugsepoctnovdec";
const DAYS_BEFORE_MONTH: StaticArray<i32> = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
const DAYS_BEFORE_1970 = 719_528;

// The text being read. It is kept here so that reading makes no garbage.
let text = EMPTY;
let at = 0;
let valid = true;

/**
 * Reads RFC 3339, an access log's date (25/Dec/2026:10:00:00 +0000), or an epoch number in any unit from seconds to
 * nanoseconds. Returns milliseconds since the Unix epoch, or NOT_A_TIME. A time with no zone is UTC.
 */
export function parseTime<T>(time: T): i64 {
  text = Bytes.from(time);
  at = 0;
  valid = true;
  let millis: i64;
  if (peek(text, 4) === Char.Minus) millis = dayStart(field(4, "-"), field(2, "-"), field(2, "Tt ")) + timeOfDay();
  else if (peek(text, 2) === Char.Slash) millis = accessLogDay() + timeOfDay();
  else millis = epoch();
  return valid && at === text.length ? millis : NOT_A_TIME;
}

function accessLogDay(): i64 {
  const day = field(2, "/");
  let month = 12;
  while (month > 0 && !atMonth(month)) month--;
  at += 3;
  expect(skip("/"));
  return dayStart(field(4, ":"), month, day);
}

function atMonth(month: i32): bool {
  for (let i = 0; i < 3; i++) {
    if ((peek(text, at + i) | LOWER) !== MONTHS.charCodeAt(3 * (month - 1) + i)) return false;
  }
  return true;
}

function dayStart(year: i32, month: i32, day: i32): i64 {
  expect(month >= 1 && month <= 12);
  if (!valid) return 0;
  const leap = year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
  const before = DAYS_BEFORE_MONTH[month - 1];
  expect(day >= 1 && day <= DAYS_BEFORE_MONTH[month] - before + i32(leap && month === 2));
  const leapDays = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400 + i32(leap && month > 2);
  return i64(year * 365 + leapDays + before + day - 1 - DAYS_BEFORE_1970) * 86_400_000;
}

function timeOfDay(): i64 {
  const hour = field(2, ":");
  const minute = field(2, ":");
  const second = digits(2);
  expect(hour < 24 && minute < 60 && second <= 60);
  return ((hour * 60 + minute) * 60 + second) * 1000 + fraction() - zone();
}

function zone(): i64 {
  if (at === text.length || skip("Zz")) return 0;
  skip(" ");
  const west = skip("-");
  expect(west || skip("+"));
  const hours = digits(2);
  skip(":");
  const minutes = digits(2);
  expect(hours < 24 && minutes < 60);
  return (hours * 60 + minutes) * (west ? -60_000 : 60_000);
}

function epoch(): i64 {
  let count = 0;
  while (isDigit(peek(text, count))) count++;
  expect(count >= 1 && count <= 19);
  const whole = digits(count - 3 * i32(count >= 15) - 3 * i32(count >= 18));
  at = count;
  const thousandths = fraction();
  return count <= 11 ? whole * 1000 + thousandths : whole;
}

function fraction(): i32 {
  if (!skip(".,")) return 0;
  expect(isDigit(peek(text, at)));
  let millis = 0;
  for (let weight = 100; isDigit(peek(text, at)); weight /= 10) millis += (peek(text, at++) - Char.Zero) * weight;
  return millis;
}

/** Reads a number of so many digits, and then one of ends. */
function field(count: i32, ends: string): i32 {
  const value = digits(count) as i32;
  expect(skip(ends));
  return value;
}

function digits(count: i32): i64 {
  let value: i64 = 0;
  for (let i = 0; i < count; i++) {
    expect(isDigit(peek(text, at)));
    value = value * 10 + (peek(text, at++) - Char.Zero);
  }
  return value;
}

function skip(anyOf: string): bool {
  for (let i = 0; i < anyOf.length; i++) {
    if (peek(text, at) === anyOf.charCodeAt(i)) {
      at++;
      return true;
    }
  }
  return false;
}

function expect(ok: bool): void {
  if (!ok) valid = false;
}
