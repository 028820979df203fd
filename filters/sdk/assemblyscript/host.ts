import { Bytes, view } from "./bytes";
import { scratch } from "./memory";
import * as host from "./sluice";
import { Writer } from "./writer";

/** Writes to the agent's log. asconfig.json makes console another name for this. */
export namespace log {
  export function debug<T>(line: T): void {
    logAt(0, Bytes.from(line));
  }

  export function info<T>(line: T): void {
    logAt(1, Bytes.from(line));
  }

  export function log<T>(line: T): void {
    info(line);
  }

  export function warn<T>(line: T): void {
    logAt(2, Bytes.from(line));
  }

  export function error<T>(line: T): void {
    logAt(3, Bytes.from(line));
  }
}

function logAt(level: i32, line: Bytes): void {
  host.log(level, line.start, line.length);
}

/** Returns milliseconds since the Unix epoch. */
export function now(): i64 {
  return host.now() / 1_000_000;
}

export function randomBytes(length: i32): Bytes {
  assert(length >= 0, "randomBytes needs a length that is not negative");
  const bytes = view(scratch(length), length);
  host.random(bytes.start, length);
  return bytes;
}

/** Returns the lookup file that the config grants under this name, or null if there is no such grant. */
export function readFile<T>(name: T): Bytes | null {
  const grant = Bytes.from(name);
  const size = host.read_file(grant.start, grant.length, 0, 0);
  if (size < 0) return null;
  assert(size < 1 << 30, "the lookup file is over 1 GiB");
  const content = view(scratch(size as usize), size as i32);
  host.read_file(grant.start, grant.length, content.start, content.length);
  return content;
}

/** Is what a throw or a failed assert calls, through asconfig.json. It makes no garbage, as memory may have run out. */
export function abortWith(
  message: string | null = null,
  file: string | null = null,
  line: u32 = 0,
  _column: u32 = 0,
): void {
  const text = new Writer().write(message ? message : "aborted");
  if (file) text.write(" at ").write(file).write(":").write(line);
  host.abort(text.bytes.start, text.bytes.length);
}

/** Seeds Math.random, through asconfig.json. */
export function randomSeed(): f64 {
  return (load<u64>(randomBytes(8).start) >> 11) as f64;
}
