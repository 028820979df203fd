import { Bytes, claim, EMPTY, view } from "./bytes";
import { Json } from "./json";
import { copy, mustReadAgain, room, roomSize, scratch } from "./memory";
import { Emitted, emit, Op, put, putField } from "./reply";
import * as host from "./sluice";
import { STATE, State } from "./state";

/** The size of an event or a pair in the host's tables. Each half of a pair is laid out as Bytes. */
export const ENTRY_SIZE = 16;
const MISSING = -1;
/** The length of a body that only the host has, since a field was edited. */
const STALE = -2;

@unmanaged
export class Header {
  get name(): Bytes {
    return changetype<Bytes>(this);
  }

  get value(): Bytes {
    return changetype<Bytes>(changetype<usize>(this) + 8);
  }
}

export function pairAt(table: usize, index: i32): Header {
  return changetype<Header>(table + index * ENTRY_SIZE);
}

/** Returns count if no pair has the name. */
export function indexOfPair(table: usize, count: i32, name: Bytes): i32 {
  let index = 0;
  while (index < count && !pairAt(table, index).name.equals(name)) index++;
  return index;
}

/** One event, valid until your function returns. Reads see earlier edits, and edits copy what they are given. */
@unmanaged
export class Event {
  // It starts as a copy of the host's entry. Each edit goes to the reply, and then to these fields.
  private bodyStart: usize;
  private bodyLength: i32;
  private table: usize;
  private headerCount: i32;
  /** 0 while the table is the host's, which is read-only. */
  private headerCapacity: i32;

  /** Is empty if the body is missing. */
  get body(): Bytes {
    if (this.bodyLength === STALE) this.fetchBody();
    return view(this.bodyStart, max(this.bodyLength, 0));
  }

  /** Is false if the body is missing, as in a Kafka tombstone. */
  get hasBody(): bool {
    return this.bodyLength !== MISSING;
  }

  setBody<T>(body: T): void {
    const bytes = Bytes.from(body);
    this.bodyStart = put(Op.SetBody, EMPTY, bytes);
    this.bodyLength = bytes.length;
  }

  removeBody(): void {
    put(Op.RemoveBody);
    this.bodyLength = MISSING;
  }

  /** Is true if the body is valid JSON. It never fails the event. */
  get isJson(): bool {
    return host.is_json() !== 0;
  }

  /**
   * Returns the field of the body at a path, such as user.id, tags[0] or ["log.level"], or null if it is missing.
   *
   * The host parses and prints the body, and what no edit touches stays as it is, byte for byte. If the body is not
   * JSON, or a path or a value is not valid, the host fails the event and ignores the rest of what you do to it. That
   * goes for the edits below too.
   */
  get<P>(path: P): Json | null {
    const bytes = Bytes.from(path);
    let size: i32;
    do size = host.field(bytes.start, bytes.length, room(), roomSize());
    while (mustReadAgain(size));
    return changetype<Json | null>(claim(size));
  }

  /** Sets a field to a number, a bool, a Json or a string, and makes the objects on the way. Bytes become a string. */
  set<P, V>(path: P, value: V): void {
    putField(0, Bytes.from(path), value);
    this.bodyLength = STALE;
  }

  /** Sets a field to the value that text spells. */
  setJson<P, T>(path: P, text: T): void {
    this.set(path, changetype<Json>(Bytes.from(text)));
  }

  setNull<P>(path: P): void {
    this.setJson(path, "null");
  }

  /** Removes a field, if it is there. */
  remove<P>(path: P): void {
    put(Op.RemoveField, Bytes.from(path));
    this.bodyLength = STALE;
  }

  /** Is the state that the host keeps. The filter must have called Setup.keepState or Setup.useTimers. */
  get state(): State {
    return STATE;
  }

  header<T>(name: T): Bytes | null {
    const index = indexOfPair(this.table, this.headerCount, Bytes.from(name));
    return index < this.headerCount ? pairAt(this.table, index).value.slice(0) : null;
  }

  /** Returns the headers as they are now, in no particular order. */
  headers(): Header[] {
    const table = this.copyTable(this.headerCount);
    const headers = new Array<Header>(this.headerCount);
    for (let i = 0; i < this.headerCount; i++) headers[i] = pairAt(table, i);
    return headers;
  }

  setHeader<N, V>(name: N, value: V): void {
    this.putHeader(Bytes.from(name), Bytes.from(value));
  }

  removeHeader<T>(name: T): void {
    const bytes = Bytes.from(name);
    const index = indexOfPair(this.table, this.headerCount, bytes);
    if (index === this.headerCount) return;
    put(Op.RemoveHeader, bytes);
    const slot = this.editableSlot(index);
    this.headerCount--;
    v128.store(slot, v128.load(this.table + this.headerCount * ENTRY_SIZE));
  }

  /** Adds a channel to those chosen for the event. */
  route<T>(channel: T): void {
    put(Op.Route, Bytes.from(channel));
  }

  /** Filters the event out. Events emitted from it stay. */
  drop(): void {
    put(Op.Drop);
  }

  /** Fails the event as it arrived, which voids its edits, its writes to the state and its emitted events. */
  fail<T>(reason: T): void {
    put(Op.Fail, EMPTY, Bytes.from(reason));
  }

  /** Adds an event after this one, with the headers and channels that this one has now. */
  emit<T>(body: T): Emitted {
    return emit(Bytes.from(body));
  }

  private fetchBody(): void {
    do this.bodyLength = host.body(room(), roomSize());
    while (mustReadAgain(this.bodyLength));
    this.bodyStart = scratch(max(this.bodyLength, 0));
  }

  private putHeader(name: Bytes, value: Bytes): void {
    const index = indexOfPair(this.table, this.headerCount, name);
    const slot = this.editableSlot(index);
    const saved = put(Op.SetHeader, name, value) as i32;
    v128.store(slot, i32x4(saved, name.length, saved + name.length, value.length));
    if (index === this.headerCount) this.headerCount++;
  }

  private editableSlot(index: i32): usize {
    if (this.headerCount >= this.headerCapacity) {
      this.headerCapacity = 2 * this.headerCount + 4;
      this.table = this.copyTable(this.headerCapacity);
    }
    return this.table + index * ENTRY_SIZE;
  }

  private copyTable(capacity: i32): usize {
    const table = scratch(capacity * ENTRY_SIZE);
    copy(table, this.table, this.headerCount * ENTRY_SIZE);
    return table;
  }
}

/** Returns the one Event, reset to an entry of the host's table. */
export function eventAt(entry: usize): Event {
  const event = memory.data(offsetof<Event>(), 16);
  v128.store(event, v128.load(entry));
  store<i32>(event, 0, ENTRY_SIZE);
  return changetype<Event>(event);
}
