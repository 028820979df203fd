import { Char } from "./char";
import { copy, scratch } from "./memory";

/**
 * Read-only bytes, which need not be UTF-8.
 *
 * Those made at the top level or during set-up last as long as the instance. Others are valid until your function
 * returns: keep what toString or toBuffer gives instead.
 */
@unmanaged
export class Bytes {
  /** The address of the first byte. */
  readonly start: usize;
  readonly length: i32;

  /**
   * Converts a string, integer, bool, ArrayBuffer, Uint8Array or Bytes. Numbers become decimal text. Every parameter
   * of a generic type in this SDK takes the same.
   */
  static from<T>(value: T): Bytes {
    if (isNullable<T>())
      return Bytes.from<NonNullable<T>>(assert(value, "expected bytes, but the value is null") as NonNullable<T>);
    else if (isString<T>()) return encode(changetype<string>(value));
    else if (isBoolean<T>()) return encode(value ? "true" : "false");
    else if (isInteger<T>()) return decimal(value as i64, isSigned<T>());
    else if (value instanceof Bytes) return changetype<Bytes>(value);
    else if (value instanceof ArrayBuffer) return copyOf(changetype<usize>(value), value.byteLength);
    else if (value instanceof Uint8Array) return copyOf(value.dataStart, value.length);
    else ERROR("expected a string, integer, bool, ArrayBuffer, Uint8Array or Bytes");
    return unreachable();
  }

  @operator("[]")
  at(index: i32): u8 {
    if ((index as u32) >= (this.length as u32)) throw new RangeError("Index out of range");
    return load<u8>(this.start + index);
  }

  /** Returns the bytes from one index up to another, both clamped to fit. It copies nothing. */
  slice(from: i32, to: i32 = i32.MAX_VALUE): Bytes {
    const end = max(min(to, this.length), 0);
    const begin = max(min(from, end), 0);
    return view(this.start + begin, end - begin);
  }

  equals<T>(other: T): bool {
    const bytes = Bytes.from(other);
    return bytes.length === this.length && same(this.start, bytes.start, this.length);
  }

  startsWith<T>(prefix: T): bool {
    const bytes = Bytes.from(prefix);
    return bytes.length <= this.length && same(this.start, bytes.start, bytes.length);
  }

  /** Returns the index of the first match at or after from, or -1. */
  indexOf<T>(needle: T, from: i32 = 0): i32 {
    return find(this, Bytes.from(needle), max(min(from, this.length), 0));
  }

  includes<T>(needle: T): bool {
    return this.indexOf(needle) >= 0;
  }

  split<T>(separator: T): Bytes[] {
    const mark = Bytes.from(separator);
    assert(mark.length > 0, "split needs a separator that is not empty");
    const parts: Bytes[] = [];
    let from = 0;
    for (let at = find(this, mark, 0); at >= 0; at = find(this, mark, from)) {
      parts.push(this.slice(from, at));
      from = at + mark.length;
    }
    parts.push(this.slice(from));
    return parts;
  }

  /** Decodes UTF-8. Other bytes do not survive this. */
  toString(): string {
    return String.UTF8.decodeUnsafe(this.start, this.length);
  }

  toBuffer(): ArrayBuffer {
    const buffer = new ArrayBuffer(this.length);
    copy(changetype<usize>(buffer), this.start, this.length);
    return buffer;
  }
}

export const EMPTY = changetype<Bytes>(memory.data(8));

export function view(start: usize, length: i32): Bytes {
  const bytes = scratch(8);
  store<usize>(bytes, start);
  store<i32>(bytes, length, 4);
  return changetype<Bytes>(bytes);
}

/** Takes what an import has read into the room, given the size that it returned. */
export function claim(size: i32): Bytes | null {
  return size < 0 ? null : view(scratch(size), size);
}

/** Returns the byte at an index, or -1 past the end. */
export function peek(bytes: Bytes, index: i32): i32 {
  return index < bytes.length ? (load<u8>(bytes.start + index) as i32) : -1;
}

export function isDigit(byte: i32): bool {
  return byte >= Char.Zero && byte <= Char.Zero + 9;
}

function copyOf(start: usize, length: i32): Bytes {
  const kept = scratch(length);
  copy(kept, start, length);
  return view(kept, length);
}

function encode(text: string): Bytes {
  const units = text.length;
  const start = scratch(3 * units);
  const size = String.UTF8.encodeUnsafe(changetype<usize>(text), units, start, false, String.UTF8.ErrorMode.REPLACE);
  return view(start, size as i32);
}

function decimal(number: i64, signed: bool): Bytes {
  const longest = 20;
  const negative = signed && number < 0;
  const end = scratch(longest) + longest;
  let start = end;
  let rest = (negative ? -number : number) as u64;
  do {
    // Division is slow. For 32 bits, multiplying by 2^35 / 10 and shifting gives the same.
    const tenth = rest >> 32 ? rest / 10 : (rest * 0xcccc_cccd) >> 35;
    store<u8>(--start, Char.Zero + ((rest - tenth * 10) as i32));
    rest = tenth;
  } while (rest);
  if (negative) store<u8>(--start, Char.Minus);
  return view(start, (end - start) as i32);
}

function same(a: usize, b: usize, length: i32): bool {
  let at = 0;
  while (at + 8 <= length && load<u64>(a + at) === load<u64>(b + at)) at += 8;
  while (at < length && load<u8>(a + at) === load<u8>(b + at)) at++;
  return at === length;
}

/** Takes 16 places at a time, and compares in full only those whose first and last bytes match. */
function find(text: Bytes, needle: Bytes, from: i32): i32 {
  if (needle.length === 0) return from;
  const last = needle.length - 1;
  const firstByte = i8x16.splat(load<i8>(needle.start));
  const lastByte = i8x16.splat(load<i8>(needle.start + last));
  let at = from;
  for (; at + last + 16 <= text.length; at += 16) {
    const firsts = i8x16.eq(v128.load(text.start + at), firstByte);
    const lasts = i8x16.eq(v128.load(text.start + at + last), lastByte);
    for (let hits = i8x16.bitmask(v128.and(firsts, lasts)); hits; hits &= hits - 1) {
      if (same(text.start + at + ctz(hits), needle.start, needle.length)) return at + ctz(hits);
    }
  }
  for (; at + last < text.length; at++) {
    if (load<u8>(text.start + at) === load<u8>(needle.start) && same(text.start + at, needle.start, needle.length)) {
      return at;
    }
  }
  return -1;
}
