// The state and timers that the host keeps.
import { Bytes, claim, EMPTY } from "./bytes";
import { mustReadAgain, room, roomSize, scratch } from "./memory";
import { Emitted, emit, Op, put } from "./reply";
import * as host from "./sluice";

/**
 * The keys, values and timers that the host keeps for a filter. They survive traps, reloads and restarts.
 *
 * Reads see earlier writes, and the writes of an event or timer that fails are void. A key may have up to 4 KiB, and a
 * value up to 16 MiB. If the host refuses a call, it fails the event or timer, and ignores the rest of what that does.
 * Times are Unix milliseconds.
 */
@unmanaged
export class State {
  get<K>(key: K): Bytes | null {
    const bytes = Bytes.from(key);
    let size: i32;
    do size = host.state_get(bytes.start, bytes.length, room(), roomSize());
    while (mustReadAgain(size));
    return claim(size);
  }

  /** Stores a value. It expires ttlMillis after State.time, or never if that is 0. */
  put<K, V>(key: K, value: V, ttlMillis: i64 = 0): void {
    const keyBytes = Bytes.from(key);
    const valueBytes = Bytes.from(value);
    host.state_put(keyBytes.start, keyBytes.length, valueBytes.start, valueBytes.length, ttlMillis);
  }

  /** Adds to a value that is a decimal integer, and returns the sum. A new key starts from 0, and only it gets the ttl. */
  add<K>(key: K, amount: i64, ttlMillis: i64 = 0): i64 {
    const bytes = Bytes.from(key);
    return host.state_add(bytes.start, bytes.length, amount, ttlMillis);
  }

  delete<K>(key: K): void {
    const bytes = Bytes.from(key);
    host.state_delete(bytes.start, bytes.length);
  }

  /** Use it as: for (const scan = state.scan("user:"); scan.next(); ) log.info(scan.key); */
  scan<P>(prefix: P): Scan {
    return Scan.of(Bytes.from(prefix));
  }

  /** Sets or moves the key's event-time timer, which fires once the watermark reaches at. */
  setTimer<K>(key: K, at: i64): void {
    const bytes = Bytes.from(key);
    host.timer_set(bytes.start, bytes.length, at, false);
  }

  cancelTimer<K>(key: K): void {
    const bytes = Bytes.from(key);
    host.timer_cancel(bytes.start, bytes.length, false);
  }

  /** Sets or moves the key's clock timer, which fires once the agent's clock reaches at. */
  setClockTimer<K>(key: K, at: i64): void {
    const bytes = Bytes.from(key);
    host.timer_set(bytes.start, bytes.length, at, true);
  }

  cancelClockTimer<K>(key: K): void {
    const bytes = Bytes.from(key);
    host.timer_cancel(bytes.start, bytes.length, true);
  }

  /** Is the time of the current event or timer. */
  get time(): i64 {
    return host.state_time();
  }

  /** Is the event time up to which timers are due. */
  get watermark(): i64 {
    return host.state_watermark();
  }
}

/** A State has no fields, so any address but 0 will do. */
export const STATE = changetype<State>(memory.data(1));

/** Goes through the keys that have a prefix, in order. It is valid until your function returns. */
@unmanaged
export class Scan {
  key!: Bytes;
  value!: Bytes;
  private prefix!: Bytes;
  private hasBegun: bool;

  static of(prefix: Bytes): Scan {
    const scan = changetype<Scan>(scratch(offsetof<Scan>()));
    scan.key = EMPTY;
    scan.value = EMPTY;
    scan.prefix = prefix;
    scan.hasBegun = false;
    return scan;
  }

  /** Moves to the first key, or the next, and returns false if there is none. You may write to the state meanwhile. */
  next(): bool {
    const afterLength = this.hasBegun ? this.key.length : -1;
    let size: i32;
    do size = host.state_scan(this.prefix.start, this.prefix.length, this.key.start, afterLength, room(), roomSize());
    while (mustReadAgain(size));
    const entry = claim(size);
    if (!entry) return false;
    const keyEnd = 4 + load<i32>(entry.start);
    this.key = entry.slice(4, keyEnd);
    this.value = entry.slice(keyEnd);
    this.hasBegun = true;
    return true;
  }
}

/**
 * A timer that is due, valid until your function returns. The host has already removed it. To spread much work over
 * several calls, set it again, even for the same time.
 */
@unmanaged
export class Timer {
  key!: Bytes;
  /** Is true if it goes by the clock, and not by event time. */
  isClock: bool;

  /** Is the time that it was set for, in Unix milliseconds. */
  get time(): i64 {
    return STATE.time;
  }

  get state(): State {
    return STATE;
  }

  emit<T>(body: T): Emitted {
    return emit(Bytes.from(body));
  }

  /** Fails the timer, which voids its writes and emitted events. */
  fail<T>(reason: T): void {
    put(Op.Fail, EMPTY, Bytes.from(reason));
  }
}

export function currentTimer(isClock: bool): Timer {
  let size: i32;
  do size = host.timer_key(room(), roomSize());
  while (mustReadAgain(size));
  const key = changetype<Bytes>(claim(size));
  const timer = changetype<Timer>(scratch(offsetof<Timer>()));
  timer.key = key;
  timer.isClock = isClock;
  return timer;
}
