// The state and timers. Times are BigInts.
import { Failure } from "./bytes.mjs";

const MAX_KEY_BYTES = 4 << 10;
const MAX_VALUE_BYTES = 16 << 20;
const NEVER = 2n ** 63n;

const compare = (a, b) => Number(a > b) - Number(a < b);

function checkSizes(key, value) {
  if (key.length > MAX_KEY_BYTES || value.length > MAX_VALUE_BYTES) {
    throw new Failure("a key of the state may have 4 KiB, and a value 16 MiB");
  }
}

export class State {
  /** @type {Map<string, {value: string, expiry: bigint}>} */
  values = new Map();
  /** @type {Map<string, {key: string, at: bigint, isClock: boolean}>} */
  timers = new Map();
  watermark = 0n;
  /** Is the time of the current event or timer. */
  now = 0n;
  /** For that, values that expire up to here are gone. */
  expired = 0n;

  /** Returns a function that voids all that is written from now on. */
  savepoint() {
    const saved = { values: new Map(this.values), timers: new Map(this.timers) };
    return () => Object.assign(this, saved);
  }

  get(key, expired = this.expired) {
    const entry = this.values.get(key);
    return entry?.expiry > expired ? entry.value : undefined;
  }

  put(key, value, ttl) {
    checkSizes(key, value);
    this.values.set(key, { value, expiry: ttl > 0n ? this.now + ttl : NEVER });
  }

  add(key, amount, ttl) {
    if (this.get(key) === undefined) this.put(key, "0", ttl);
    const { value, expiry } = this.values.get(key);
    const sum = /^[-+]?\d+$/.test(value) ? BigInt(value) + amount : NEVER;
    if (BigInt.asIntN(64, sum) !== sum) {
      throw new Failure("cannot add to a key of the state: its value or the sum is not an integer of 64 bits");
    }
    this.values.set(key, { value: `${sum}`, expiry });
    return sum;
  }

  /** Returns the first key with the prefix that sorts after another, which may be undefined. */
  scan(prefix, after) {
    const follows = (key) => key.startsWith(prefix) && (after === undefined || key > after);
    return [...this.values.keys()].filter((key) => follows(key) && this.get(key) !== undefined).sort()[0];
  }

  setTimer(key, at, isClock) {
    checkSizes(key, "");
    this.timers.set(`${isClock} ${key}`, { key, at, isClock });
  }

  cancelTimer(key, isClock) {
    this.timers.delete(`${isClock} ${key}`);
  }

  beginEvent(time) {
    this.now = time;
    this.expired = this.watermark;
  }

  /** Removes the earliest timer that is due, makes its time the current one, and returns it. */
  beginTimer() {
    const due = [...this.timers.values()].filter((timer) => timer.at <= this.watermark);
    const [first] = due.sort((a, b) => compare(a.at, b.at) || compare(a.isClock, b.isClock) || compare(a.key, b.key));
    if (first) {
      this.cancelTimer(first.key, first.isClock);
      this.now = first.at;
      this.expired = first.at - 1n;
    }
    return first;
  }
}
