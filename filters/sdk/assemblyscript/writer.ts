import { Bytes, peek, view } from "./bytes";
import { Char } from "./char";
import { copy, scratch } from "./memory";

export const REPLACEMENT = 0xfffd;

/** Builds Bytes, without garbage. It lasts as long as Bytes do, so make a new one for each event. */
@final
@unmanaged
export class Writer {
  private start: usize;
  private length: i32;
  private capacity: i32;

  constructor() {
    const fields = scratch(16);
    v128.store(fields, i32x4.splat(0));
    return changetype<Writer>(fields);
  }

  /** Is what has been written so far. */
  get bytes(): Bytes {
    return view(this.start, this.length);
  }

  write<T>(value: T): Writer {
    const bytes = Bytes.from(value);
    copy(this.extend(bytes.length), bytes.start, bytes.length);
    return this;
  }

  writeByte(byte: i32): Writer {
    store<u8>(this.extend(1), byte);
    return this;
  }

  /** Writes a character as UTF-8. */
  writeCodePoint(point: i32): Writer {
    if (point < 0x80) return this.writeByte(point);
    const tail = 1 + i32(point >= 0x800) + i32(point >= 0x10000);
    this.writeByte((0xff80 >> tail) | (point >> (6 * tail)));
    for (let i = tail - 1; i >= 0; i--) this.writeByte(0x80 | ((point >> (6 * i)) & 0x3f));
    return this;
  }

  /** Writes a JSON string, with its quotes. Each byte that is not valid UTF-8 becomes U+FFFD. */
  writeJsonString<T>(value: T): Writer {
    const text = Bytes.from(value);
    this.writeByte(Char.Quote);
    for (let at = 0; at < text.length; at++) {
      const from = at;
      at = skipPlain(text, at);
      copy(this.extend(at - from), text.start + from, at - from);
      if (at < text.length) this.writeEscape(peek(text, at));
    }
    return this.writeByte(Char.Quote);
  }

  private writeEscape(byte: i32): void {
    if (byte >= 0x80) {
      this.writeCodePoint(REPLACEMENT);
      return;
    }
    this.writeByte(Char.Backslash);
    if (byte >= Char.Space) this.writeByte(byte);
    else if (byte === 0x0a) this.write("n");
    else if (byte === 0x0d) this.write("r");
    else if (byte === 0x09) this.write("t");
    else this.write(byte < 16 ? "u000" : "u001").writeByte("0123456789abcdef".charCodeAt(byte & 15));
  }

  /** Returns the address of so many new bytes at the end. */
  private extend(extra: i32): usize {
    const before = this.length;
    this.length += extra;
    if (this.length > this.capacity) {
      this.capacity = this.length + this.length / 2 + 256;
      const bigger = scratch(this.capacity);
      copy(bigger, this.start, before);
      this.start = bigger;
    }
    return this.start + before;
  }
}

/** Returns the index of the first byte at or after from that cannot be copied into a JSON string as it is. */
function skipPlain(text: Bytes, from: i32): i32 {
  let at = from;
  while (true) {
    const byte = peek(text, at);
    const plain = byte >= Char.Space && byte !== Char.Quote && byte !== Char.Backslash;
    const size = byte < 0x80 ? i32(plain) : characterSize(text, at);
    if (size === 0) return at;
    at += size;
  }
}

/** Returns the size of the character beyond ASCII at an index, or 0 if it is not valid UTF-8. */
function characterSize(text: Bytes, at: i32): i32 {
  const lead = peek(text, at);
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const size = 2 + i32(lead >= 0xe0) + i32(lead >= 0xf0);
  let point = lead & (0x7f >> size);
  for (let i = 1; i < size; i++) {
    const byte = peek(text, at + i);
    if ((byte & 0xc0) !== 0x80) return 0;
    point = (point << 6) | (byte & 0x3f);
  }
  const overlong = (size === 3 && point < 0x800) || (size === 4 && point < 0x10000);
  return overlong || (point >= 0xd800 && point < 0xe000) || point > 0x10ffff ? 0 : size;
}
