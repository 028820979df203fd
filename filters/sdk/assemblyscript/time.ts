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
  if (peek(text, 4) === Char.Minus) millis = isoDay() + timeOfDay();
  else if (peek(text, 2) === Char.Slash) millis = accessLogDay() + timeOfDay();
  else millis = epoch();
  return valid && at === text.length ? millis : NOT_A_TIME;
}

/** Reads 2026-12-25T. */
function isoDay(): i64 {
  expect(peek(text, 7) === Char.Minus && ((peek(text, 10) | LOWER) === Char.LowerT || peek(text, 10) === Char.Space));
  at = 11;
  return dayStart(100 * twoDigits(0) + twoDigits(2), twoDigits(5), twoDigits(8));
}

/** Reads 25/Dec/2026: with its colon. */
function accessLogDay(): i64 {
  expect(peek(text, 6) === Char.Slash && peek(text, 11) === Char.Colon);
  at = 12;
  return dayStart(100 * twoDigits(7) + twoDigits(9), monthAt(3), twoDigits(0));
}

/** Returns 0 if no month is named. */
function monthAt(index: i32): i32 {
  // Three letters are compared at once, as UTF-16.
  let name: i64 = 0;
  for (let i = 2; i >= 0; i--) name = (name << 16) | ((peek(text, index + i) | LOWER) & 0xff);
  let month = 12;
  while (month > 0 && (load<i64>(changetype<usize>(MONTHS) + 6 * (month - 1)) & 0xffff_ffff_ffff) !== name) month--;
  return month;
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
  const hour = twoDigits(at);
  const minute = twoDigits(at + 3);
  const second = twoDigits(at + 6);
  expect(peek(text, at + 2) === Char.Colon && peek(text, at + 5) === Char.Colon);
  at += 8;
  expect(hour < 24 && minute < 60 && second <= 60);
  return ((hour * 60 + minute) * 60 + second) * 1000 + fraction() - zone();
}

function zone(): i64 {
  if (at === text.length || skip(Char.UpperZ) || skip(Char.UpperZ | LOWER)) return 0;
  skip(Char.Space);
  const west = skip(Char.Minus);
  expect(west || skip(Char.Plus));
  const hours = twoDigits(at);
  at += peek(text, at + 2) === Char.Colon ? 5 : 4;
  const minutes = twoDigits(at - 2);
  expect(hours < 24 && minutes < 60);
  return (hours * 60 + minutes) * (west ? -60_000 : 60_000);
}

function epoch(): i64 {
  let number: u64 = 0;
  while (isDigit(peek(text, at))) number = number * 10 + (peek(text, at++) - Char.Zero);
  const count = at;
  expect(count >= 1 && count <= 19);
  const thousandths = fraction();
  if (count <= 11) return number * 1000 + thousandths;
  return count <= 14 ? number : number / (count <= 17 ? 1000 : 1_000_000);
}

function fraction(): i32 {
  if (!skip(Char.Point) && !skip(Char.Comma)) return 0;
  expect(isDigit(peek(text, at)));
  let millis = 0;
  for (let weight = 100; isDigit(peek(text, at)); weight /= 10) millis += (peek(text, at++) - Char.Zero) * weight;
  return millis;
}

function twoDigits(index: i32): i32 {
  const tens = peek(text, index);
  const units = peek(text, index + 1);
  expect(isDigit(tens) && isDigit(units));
  return 10 * (tens - Char.Zero) + units - Char.Zero;
}

function skip(mark: Char): bool {
  const found = peek(text, at) === mark;
  at += i32(found);
  return found;
}

function expect(ok: bool): void {
  if (!ok) valid = false;
}
