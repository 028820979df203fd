// Finds values in JSON without parsing the rest. The skip functions take an index and return a later one, or LOST.
import { Bytes, isDigit, peek } from "./bytes";
import { Char } from "./char";
import { unescaped } from "./unescape";

/** Past the end of any text, with room to add to it. */
const LOST = 1 << 30;

/**
 * Returns the value at a dotted path, such as "user.roles.0", or null. The empty path is the whole text. Of two equal
 * keys, the first counts. What it skips is not validated: in broken JSON it may find a value or none.
 */
export function json<T, P>(text: T, path: P): Json | null {
  return follow(Bytes.from(text), Bytes.from(path));
}

/** A JSON value. It lasts as long as the Bytes that it is part of. */
@unmanaged
export class Json {
  /** Is the value as it is written. */
  get raw(): Bytes {
    return changetype<Bytes>(this);
  }

  /** Is a string's content, or any other value as it is written. */
  get text(): Bytes {
    return this.isString ? unescaped(this.raw.slice(1, this.raw.length - 1)) : this.raw;
  }

  get isString(): bool {
    return peek(this.raw, 0) === Char.Quote;
  }

  get isNull(): bool {
    return this.raw.equals("null");
  }

  get isBool(): bool {
    return this.isTrue || this.raw.equals("false");
  }

  get isTrue(): bool {
    return this.raw.equals("true");
  }

  get isNumber(): bool {
    return isDigit(peek(this.raw, this.signLength));
  }

  /** Is true of a number with no fraction or exponent that fits in an i64. */
  get isInt(): bool {
    return this.magnitude <= (i64.MAX_VALUE as u64) + this.signLength;
  }

  /** Returns fallback unless isInt. */
  toInt(fallback: i64 = 0): i64 {
    if (!this.isInt) return fallback;
    return (this.signLength ? -this.magnitude : this.magnitude) as i64;
  }

  /** Returns NaN unless isNumber. */
  toFloat(): f64 {
    return this.isNumber ? parseFloat(this.raw.toString()) : NaN;
  }

  get<T>(path: T): Json | null {
    return json(this.raw, path);
  }

  /** Returns the items of an array. Any other value has none. */
  items(): Json[] {
    const items: Json[] = [];
    let at = skipMark(this.raw, 0, Char.OpenArray);
    for (let end = skipValue(this.raw, at); end < LOST; end = skipValue(this.raw, at)) {
      items.push(changetype<Json>(this.raw.slice(at, end)));
      at = skipMark(this.raw, end, Char.Comma);
    }
    return items;
  }

  private get signLength(): i32 {
    return i32(peek(this.raw, 0) === Char.Minus);
  }

  private get magnitude(): u64 {
    return wholeNumber(this.raw.slice(this.signLength));
  }
}

/** Returns u64.MAX_VALUE for what is not digits, or is far beyond an i64. */
function wholeNumber(digits: Bytes): u64 {
  let number: u64 = 0;
  for (let at = 0; at < digits.length; at++) {
    const byte = peek(digits, at);
    if (!isDigit(byte) || number > ((i64.MAX_VALUE / 10) as u64)) return u64.MAX_VALUE;
    number = number * 10 + (byte - Char.Zero);
  }
  return digits.length > 0 ? number : u64.MAX_VALUE;
}

function follow(text: Bytes, path: Bytes): Json | null {
  let at = skipSpace(text, 0);
  for (let from = 0, to = 0; from < path.length; from = ++to) {
    while (to < path.length && peek(path, to) !== Char.Point) to++;
    const step = path.slice(from, to);
    at = peek(text, at) === Char.OpenArray ? skipToItem(text, at, wholeNumber(step)) : skipToMember(text, at, step);
  }
  const end = skipValue(text, at);
  return end < LOST ? changetype<Json>(text.slice(at, end)) : null;
}

function skipToMember(text: Bytes, from: i32, key: Bytes): i32 {
  let at = skipMark(text, from, Char.OpenObject);
  while (peek(text, at) === Char.Quote) {
    const end = skipString(text, at);
    const value = skipMark(text, end, Char.Colon);
    // Unescaping only shortens a name, and can change its first byte only if that is a backslash.
    const first = peek(text, at + 1);
    const mayMatch = key.length === 0 || first === peek(key, 0) || first === Char.Backslash;
    if (mayMatch && end - at - 2 >= key.length && unescaped(text.slice(at + 1, end - 1)).equals(key)) return value;
    at = skipMark(text, skipValue(text, value), Char.Comma);
  }
  return LOST;
}

function skipToItem(text: Bytes, from: i32, index: u64): i32 {
  let at = skipMark(text, from, Char.OpenArray);
  for (let left = index; left > 0 && at < LOST; left--) at = skipMark(text, skipValue(text, at), Char.Comma);
  return at;
}

function skipValue(text: Bytes, from: i32): i32 {
  const first = peek(text, from);
  if (first === Char.Quote) return skipString(text, from);
  if (first === Char.OpenObject || first === Char.OpenArray) return skipContainer(text, from);
  let at = from;
  while (!endsScalar(peek(text, at))) at++;
  return at > from ? at : LOST;
}

function endsScalar(byte: i32): bool {
  return byte <= Char.Space || byte === Char.Comma || byte === Char.CloseObject || byte === Char.CloseArray;
}

function skipContainer(text: Bytes, from: i32): i32 {
  for (let at = from, depth = 0; at < text.length; at++) {
    const byte = peek(text, at);
    if (byte === Char.Quote) at = skipString(text, at) - 1;
    else if (byte === Char.OpenObject || byte === Char.OpenArray) depth++;
    else if ((byte === Char.CloseObject || byte === Char.CloseArray) && --depth === 0) return at + 1;
  }
  return LOST;
}

function skipString(text: Bytes, from: i32): i32 {
  for (let at = from + 1; at < text.length; at++) {
    for (; at + 16 < text.length; at += 16) {
      const block = v128.load(text.start + at);
      const quotes = i8x16.eq(block, i8x16.splat(Char.Quote as i8));
      const hits = i8x16.bitmask(v128.or(quotes, i8x16.eq(block, i8x16.splat(Char.Backslash as i8))));
      if (hits) {
        at += ctz(hits);
        break;
      }
    }
    const byte = peek(text, at);
    if (byte === Char.Quote) return at + 1;
    if (byte === Char.Backslash) at++;
  }
  return LOST;
}

/** Skips mark and the white space around it. */
function skipMark(text: Bytes, from: i32, mark: Char): i32 {
  const at = skipSpace(text, from);
  return peek(text, at) === mark ? skipSpace(text, at + 1) : LOST;
}

function skipSpace(text: Bytes, from: i32): i32 {
  let at = from;
  while (at < text.length && peek(text, at) <= Char.Space) at++;
  return at;
}
