import type * as api from "sluice";
import * as native from "./native";

export const enum Op {
  Drop = 1,
  Fail,
  SetBody,
  RemoveBody,
  SetHeader,
  RemoveHeader,
  Route,
  Emit,
  Count,
  AimAtEmitted = 0x100,
}

/** Adds a record to the reply, and returns its value. */
export function put(op: number, name: string, data: api.Data): string | Uint8Array {
  const value = typeof data === "string" ? data : typeof data === "number" ? String(data) : writable(data);
  if (typeof name !== "string") native.mustBeString(name, "a name");
  if (!native.put(op, name, value)) throw new RangeError("a name must be no longer than 65,535 bytes");
  return value;
}

function writable(data: unknown): string | Uint8Array {
  if (data instanceof Uint8Array) return data;
  if (typeof data === "bigint" || typeof data === "boolean") return String(data);
  const kind = data === null ? "null" : typeof data;
  throw new TypeError(
    `cannot write ${kind}: give a string, a Uint8Array or a number; stringifyJSON prints other values`,
  );
}

const amountWord = new BigUint64Array(1);
const amountBytes = new Uint8Array(amountWord.buffer);

export const count: typeof api.count = (counter, amount = 1) => {
  const whole = BigInt(amount);
  amountWord[0] = whole;
  if (amountWord[0] !== whole) throw new RangeError("a count must be from 0 to 2^64 - 1");
  put(Op.Count, counter, amountBytes);
};

let lastEmitted: Emitted | undefined;

export function emit(body: api.Data): Emitted {
  put(Op.Emit, "", body);
  lastEmitted = new Emitted();
  return lastEmitted;
}

class Emitted implements api.Emitted {
  setHeader(name: string, value: api.Data): this {
    return this.edit(Op.SetHeader, name, value);
  }

  removeHeader(name: string): this {
    return this.edit(Op.RemoveHeader, name, "");
  }

  removeBody(): this {
    return this.edit(Op.RemoveBody, "", "");
  }

  route(channel: string): this {
    return this.edit(Op.Route, channel, "");
  }

  private edit(op: Op, name: string, value: api.Data): this {
    if (this !== lastEmitted) throw new Error("only the last emitted event can be edited");
    put(op | Op.AimAtEmitted, name, value);
    return this;
  }
}
