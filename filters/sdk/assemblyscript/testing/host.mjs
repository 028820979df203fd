import { decode, encode } from "./bytes.mjs";
import { importsOf } from "./imports.mjs";
import { Reply } from "./reply.mjs";
import { State } from "./state.mjs";

const ENTRY_SIZE = 16;
const MISSING_BODY = 0xffffffff;

/** The offsets in the control block. */
const Control = { Cursor: 0, Reply: 4, ReplySize: 8, Flags: 12 };
/** What state_next returns. */
const Step = { Event: 0, Done: -1, Timer: -2, ClockTimer: -3 };

/** Calls the filter once for each event or timer. Each call's outcome has its events and failures. */
export class Host {
  state = new State();
  /** @type {Map<string, number>} */
  counters = new Map();
  /** @type {Reply} Is that of the call under way. */
  reply;
  timerKey = "";
  #steps = [];
  #exports;
  #control;

  constructor(module, files) {
    this.#exports = new WebAssembly.Instance(module, { sluice: importsOf(this, files) }).exports;
    this.#exports._initialize();
    this.#control = this.#exports.sluice_abi_v1();
  }

  /** Is valid until the memory grows. */
  get memory() {
    return Buffer.from(this.#exports.memory.buffer);
  }

  get flags() {
    return this.memory.readUInt32LE(this.#control + Control.Flags);
  }

  init(params) {
    const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
    const pairs = new Map(Object.entries(params).map(([name, value]) => [encode(name), encode(text(value))]));
    const input = this.#write("", pairs);
    return this.#call(undefined, Step.Done, () => this.#exports.sluice_init(input + ENTRY_SIZE, pairs.size));
  }

  send({ body, headers = {} }) {
    const time = /^-?\d+$/.test(headers.timestamp) ? BigInt(headers.timestamp) : this.state.watermark;
    const outcomes = this.advanceTo(time);
    this.state.beginEvent(time);
    const event = {
      body: typeof body === "string" ? encode(body) : undefined,
      headers: new Map(Object.entries(headers).map((pair) => pair.map(encode))),
      channels: new Set(),
    };
    const input = this.#write(event.body, event.headers);
    return [...outcomes, this.#call(event, Step.Event, () => this.#exports.sluice_process(input, 1))];
  }

  advanceTo(millis) {
    if (millis > this.state.watermark) this.state.watermark = millis;
    const outcomes = [];
    for (let timer = this.state.beginTimer(); timer; timer = this.state.beginTimer()) {
      this.timerKey = timer.key;
      const step = timer.isClock ? Step.ClockTimer : Step.Timer;
      outcomes.push(this.#call(undefined, step, () => this.#exports.sluice_process(0, 0)));
    }
    return outcomes;
  }

  tick(isLast) {
    return this.#call(undefined, Step.Done, () => this.#exports.sluice_tick(isLast));
  }

  liveState() {
    const pairs = [...this.state.values.keys()].map((key) => [key, this.state.get(key, this.state.watermark)]);
    return Object.fromEntries(pairs.filter(([, value]) => value !== undefined).map((pair) => pair.map(decode)));
  }

  nextStep() {
    return this.#steps.pop() ?? Step.Done;
  }

  /** Applies the records that are new, so that reads see them, and returns the current event. */
  applyReply() {
    const start = this.memory.readUInt32LE(this.#control + Control.Reply);
    const size = this.memory.readUInt32LE(this.#control + Control.ReplySize);
    this.reply.apply(this.memory.subarray(start, start + size));
    return this.reply.event;
  }

  #call(event, step, run) {
    this.reply = new Reply(event, this.counters);
    this.#steps = [step];
    this.memory.writeUInt32LE(0, this.#control + Control.Cursor);
    this.memory.writeUInt32LE(0, this.#control + Control.ReplySize);
    const undo = this.state.savepoint();
    run();
    this.applyReply();
    if (this.reply.failure !== undefined) undo();
    return this.reply.outcome();
  }

  /** Fills the guest's buffer with one event, then the table of its headers, then all their bytes. */
  #write(body, headers) {
    const texts = [...headers].flat();
    const tableSize = ENTRY_SIZE * (1 + headers.size);
    const content = (body ?? "") + texts.join("");
    const start = this.#exports.sluice_buffer(tableSize + content.length + ENTRY_SIZE);
    const table = [start + tableSize, body?.length ?? MISSING_BODY, start + ENTRY_SIZE, headers.size];
    let at = start + tableSize + (body?.length ?? 0);
    for (const text of texts) {
      table.push(at, text.length);
      at += text.length;
    }
    this.memory.set(new Uint8Array(new Uint32Array(table).buffer), start);
    this.memory.write(content, start + tableSize, "latin1");
    return start;
  }
}
