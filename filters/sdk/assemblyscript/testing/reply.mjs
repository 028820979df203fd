import { decode, Failure, quote } from "./bytes.mjs";
import { editField } from "./fields.mjs";

const OPS =
  "none drop fail setBody removeBody setHeader removeHeader route emit count setField setFieldText removeField".split(
    " ",
  );
const AIM_AT_EMITTED = 0x100;
const RECORD_HEAD = 12;

/** Is the effect of the records of one call. An event here has a Map of headers and a Set of channels. */
export class Reply {
  emitted = [];
  isDropped = false;
  /** @type {string | undefined} */
  failure;
  #applied = 0;

  /** The event is undefined in set-up, a tick or a timer. */
  constructor(event, counters) {
    this.event = event;
    this.counters = counters;
  }

  /** Returns what work does, or undefined if that fails the event or timer. The first reason counts. */
  attempt(work) {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
      this.failure ??= decode(error.message);
    }
  }

  /**
   * Takes all of the records so far, and skips those that it has seen.
   *
   * @param {Buffer} records
   */
  apply(records) {
    while (this.#applied < records.length) {
      const record = records.subarray(this.#applied);
      const valueAt = RECORD_HEAD + record.readUInt16LE(6);
      const end = valueAt + record.readUInt32LE(8);
      const name = record.toString("latin1", RECORD_HEAD, valueAt);
      this.attempt(() => this.#applyRecord(record.readUInt16LE(4), name, record.toString("latin1", valueAt, end)));
      this.#applied += end;
    }
  }

  #applyRecord(code, name, value) {
    const op = OPS[code & ~AIM_AT_EMITTED];
    const event = code & AIM_AT_EMITTED ? this.emitted.at(-1) : this.event;
    if (op === "drop") this.isDropped = true;
    else if (op === "fail") throw new Failure(value);
    else if (op === "setBody") event.body = value;
    else if (op === "removeBody") event.body = undefined;
    else if (op === "setHeader") event.headers.set(name, value);
    else if (op === "removeHeader") event.headers.delete(name);
    else if (op === "route") event.channels.add(name);
    else if (op === "emit") this.#emit(value);
    else if (op === "count") this.#count(decode(name), Number(Buffer.from(value, "latin1").readBigUInt64LE()));
    else if (op === "setField") event.body = editField(event.body, name, value);
    else if (op === "setFieldText") event.body = editField(event.body, name, quote(value));
    else if (op === "removeField") event.body = editField(event.body, name, undefined);
  }

  #emit(body) {
    this.emitted.push({ body, headers: new Map(this.event?.headers), channels: new Set(this.event?.channels) });
  }

  #count(name, amount) {
    this.counters.set(name, (this.counters.get(name) ?? 0) + amount);
  }

  /** Returns the events that come out, as a test sees them, or else the failure. */
  outcome() {
    if (this.failure !== undefined) return { events: [], failures: [this.failure] };
    const kept = this.event && !this.isDropped ? [this.event] : [];
    const events = [...kept, ...this.emitted].map(({ body, headers, channels }) => ({
      body: body === undefined ? null : decode(body),
      headers: Object.fromEntries([...headers].map((pair) => pair.map(decode))),
      channels: [...channels].map(decode).sort(),
    }));
    return { events, failures: [] };
  }
}
