// The records that answer one call from the host.
import { Bytes, EMPTY, view } from "./bytes";
import { Json } from "./json";
import { copy, retire, scratch } from "./memory";

export enum Op {
  Drop = 1,
  Fail,
  SetBody,
  RemoveBody,
  SetHeader,
  RemoveHeader,
  Route,
  Emit,
  Count,
  SetField,
  SetFieldText,
  RemoveField,
  AtEmitted = 0x100,
}

export enum Flag {
  SingleInstance = 1,
  State = 2,
  Timers = 4,
}

@unmanaged
class ControlBlock {
  cursor: u32;
  reply: usize;
  replySize: usize;
  flags: u32;
  tickMillis: u32;
}

const RECORD_HEAD = 12;

export const control = changetype<ControlBlock>(memory.data(offsetof<ControlBlock>()));
let capacity: usize = 0;
let emittedCount: usize = 0;

/** Adds a record, and returns the address of its copy of name. That of value follows. Both last until endTurn. */
export function put(op: Op, name: Bytes = EMPTY, value: Bytes = EMPTY): usize {
  assert(name.length <= 0xffff, "a path, or the name of a header, channel or counter, is longer than 65535 bytes");
  const end = control.replySize + RECORD_HEAD + name.length + value.length;
  if (end > capacity) grow(end);
  const record = control.reply + control.replySize;
  store<u32>(record, control.cursor);
  store<u16>(record, op, 4);
  store<u16>(record, name.length, 6);
  store<u32>(record, value.length, 8);
  copy(record + RECORD_HEAD, name.start, name.length);
  copy(record + RECORD_HEAD + name.length, value.start, value.length);
  control.replySize = end;
  return record + RECORD_HEAD;
}

function grow(needed: usize): void {
  capacity = needed + needed / 2 + 4096;
  const bigger = heap.alloc(capacity);
  copy(bigger, control.reply, control.replySize);
  retire(control.reply); // the event's edits still point into it
  control.reply = bigger;
}

/** Adds to a named counter, even if the event then fails. */
export function count<T>(counter: T, amount: u64 = 1): void {
  const value = scratch(8);
  store<u64>(value, amount);
  put(Op.Count, Bytes.from(counter), view(value, 8));
}

/** Adds the record that sets a field. aim is 0 or Op.AtEmitted. */
export function putField<T>(aim: i32, path: Bytes, value: T): void {
  if (isNullable<T>()) {
    if (changetype<usize>(value) === 0) put(Op.SetField | aim, path, Bytes.from("null"));
    else putField<NonNullable<T>>(aim, path, changetype<NonNullable<T>>(value));
  } else if (isFloat<T>()) put(Op.SetField | aim, path, Bytes.from(value.toString()));
  else if (!isReference<T>()) put(Op.SetField | aim, path, Bytes.from(value));
  else if (value instanceof Json) put(Op.SetField | aim, path, value.raw);
  else put(Op.SetFieldText | aim, path, Bytes.from(value));
}

export function emit(body: Bytes): Emitted {
  put(Op.Emit, EMPTY, body);
  return changetype<Emitted>(++emittedCount); // a serial number, which is never read through
}

/** An event that was just emitted. It can be edited until the next one is, and its edits can be chained. */
@unmanaged
export class Emitted {
  removeBody(): Emitted {
    return this.edit(Op.RemoveBody, EMPTY, EMPTY);
  }

  setHeader<N, V>(name: N, value: V): Emitted {
    return this.edit(Op.SetHeader, Bytes.from(name), Bytes.from(value));
  }

  removeHeader<T>(name: T): Emitted {
    return this.edit(Op.RemoveHeader, Bytes.from(name), EMPTY);
  }

  route<T>(channel: T): Emitted {
    return this.edit(Op.Route, Bytes.from(channel), EMPTY);
  }

  /** Sets a field of the body, as Event.set does. */
  set<P, V>(path: P, value: V): Emitted {
    this.checkTurn();
    putField(Op.AtEmitted, Bytes.from(path), value);
    return this;
  }

  setJson<P, T>(path: P, text: T): Emitted {
    return this.edit(Op.SetField, Bytes.from(path), Bytes.from(text));
  }

  setNull<P>(path: P): Emitted {
    return this.setJson(path, "null");
  }

  remove<P>(path: P): Emitted {
    return this.edit(Op.RemoveField, Bytes.from(path), EMPTY);
  }

  private edit(op: Op, name: Bytes, value: Bytes): Emitted {
    this.checkTurn();
    put(op | Op.AtEmitted, name, value);
    return this;
  }

  private checkTurn(): void {
    assert(changetype<usize>(this) === emittedCount, "only the last emitted event can be edited");
  }
}
