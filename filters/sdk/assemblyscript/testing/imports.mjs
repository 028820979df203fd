import { randomFillSync } from "node:crypto";
import { decode, encode, Failure } from "./bytes.mjs";
import { getField, isJson } from "./fields.mjs";

const FLAG_STATE = 2;
const FLAG_TIMERS = 4;

/**
 * Returns the functions of the module "sluice".
 *
 * @param {import("./host.mjs").Host} host
 * @param {Record<string, string>} files
 */
export function importsOf(host, files) {
  const read = (start, size) => host.memory.toString("latin1", start, start + size);
  const attempt = (work) => host.reply.attempt(work);

  /** Answers as an import that reads does. */
  function give(value, into, room) {
    if (value?.length <= room) host.memory.write(value, into, "latin1");
    return value?.length ?? -1;
  }

  function state() {
    if (!(host.flags & FLAG_STATE)) throw new Error("the filter uses state without having called keepState");
    return host.state;
  }

  function setTimer(key, at, isClock) {
    if (!(host.flags & FLAG_TIMERS)) throw new Failure("the filter sets a timer without having called useTimers");
    state().setTimer(key, at, isClock);
  }

  function entryOf(key) {
    const keySize = Buffer.alloc(4);
    keySize.writeUInt32LE(key.length);
    return keySize.toString("latin1") + key + state().get(key);
  }

  return {
    log: (_level, start, size) => console.error(decode(read(start, size))),
    now: () => host.state.watermark * 1_000_000n,
    random: (start, size) => randomFillSync(host.memory, start, size),
    read_file(start, size, into, room) {
      const name = decode(read(start, size));
      return BigInt(give(Object.hasOwn(files, name) ? encode(files[name]) : undefined, into, room));
    },
    abort(start, size) {
      throw new Error(decode(read(start, size)));
    },

    field(start, size, into, room) {
      const { body } = host.applyReply();
      const value = attempt(() => getField(body, read(start, size)));
      return give(value, into, room);
    },
    body: (into, room) => give(host.applyReply().body, into, room),
    is_json: () => isJson(host.applyReply().body),

    state_next: () => host.nextStep(),
    state_get: (start, size, into, room) => give(state().get(read(start, size)), into, room),
    state_put: (key, keySize, start, size, ttl) =>
      attempt(() => state().put(read(key, keySize), read(start, size), ttl)),
    state_add: (start, size, amount, ttl) => attempt(() => state().add(read(start, size), amount, ttl)) ?? 0n,
    state_delete: (start, size) => state().values.delete(read(start, size)),
    state_scan(start, size, after, afterSize, into, room) {
      const key = state().scan(read(start, size), afterSize < 0 ? undefined : read(after, afterSize));
      return key === undefined ? -1 : give(entryOf(key), into, room);
    },
    state_time: () => state().now,
    state_watermark: () => state().watermark,
    timer_set: (start, size, at, clock) => attempt(() => setTimer(read(start, size), at, clock !== 0)),
    timer_cancel: (start, size, clock) => state().cancelTimer(read(start, size), clock !== 0),
    timer_key: (into, room) => give(host.timerKey, into, room),
  };
}
