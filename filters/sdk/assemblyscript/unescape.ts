import { Bytes, isDigit, peek } from "./bytes";
import { Char, LOWER } from "./char";
import { REPLACEMENT, Writer } from "./writer";

/** The size of one \uXXXX. */
const UNIT_SIZE = 6;

/** Returns what a JSON string's content stands for. A bad escape or a lone surrogate stands for U+FFFD. */
export function unescaped(content: Bytes): Bytes {
  const backslashes = i8x16.splat(Char.Backslash as i8);
  let at = 0;
  while (at + 16 <= content.length && !v128.any_true(i8x16.eq(v128.load(content.start + at), backslashes))) at += 16;
  while (at < content.length && peek(content, at) !== Char.Backslash) at++;
  if (at === content.length) return content;
  const out = new Writer().write(content.slice(0, at));
  while (at < content.length) {
    if (peek(content, at) === Char.Backslash) at += writeEscaped(out, content, at);
    else out.writeByte(peek(content, at++));
  }
  return out.bytes;
}

/** Writes the character for the escape at an index, and returns the escape's size. */
function writeEscaped(out: Writer, content: Bytes, at: i32): i32 {
  const first = codeUnit(content, at);
  if (first < 0) {
    out.writeCodePoint(shortEscape(peek(content, at + 1)));
    return 2;
  }
  const second = codeUnit(content, at + UNIT_SIZE);
  if (first >= 0xd800 && first < 0xdc00 && second >= 0xdc00 && second < 0xe000) {
    out.writeCodePoint(0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00));
    return 2 * UNIT_SIZE;
  }
  out.writeCodePoint(first >= 0xd800 && first < 0xe000 ? REPLACEMENT : first);
  return UNIT_SIZE;
}

function shortEscape(letter: i32): i32 {
  const letters = '"\\/bfnrt';
  for (let i = 0; i < letters.length; i++) {
    if (letters.charCodeAt(i) === letter) return '"\\/\b\f\n\r\t'.charCodeAt(i);
  }
  return REPLACEMENT;
}

/** Returns the value of the \uXXXX at an index, or -1. */
function codeUnit(content: Bytes, at: i32): i32 {
  if (peek(content, at) !== Char.Backslash || peek(content, at + 1) !== Char.LowerU) return -1;
  let unit = 0;
  for (let i = 2; i < UNIT_SIZE; i++) {
    const byte = peek(content, at + i);
    const letter = (byte | LOWER) - Char.LowerA;
    if (!isDigit(byte) && (letter < 0 || letter > 5)) return -1;
    unit = unit * 16 + (isDigit(byte) ? byte - Char.Zero : letter + 10);
  }
  return unit;
}
