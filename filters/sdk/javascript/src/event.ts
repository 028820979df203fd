import type * as api from "sluice";
import { field } from "./json";
import * as native from "./native";
import { emit, Op, put } from "./reply";

/** The body once it has been read or edited, and null if it is missing. */
let knownBody: string | null | undefined;
/** A removed header's value is undefined. */
let headerEdits: Map<string, string | undefined> | undefined;

/** Makes `event` stand for the next event. */
export function forgetEvent(): void {
  knownBody = headerEdits = undefined;
}

function asText(value: string | Uint8Array): string {
  return typeof value === "string" ? value : native.toText(value);
}

function noteHeader(name: string, value: string | undefined): void {
  headerEdits ??= new Map();
  headerEdits.set(name, value);
}

class Event implements api.Event {
  get body(): string {
    if (knownBody === undefined) knownBody = native.body(false) ?? null;
    return knownBody ?? "";
  }

  set body(body: api.Data) {
    knownBody = asText(put(Op.SetBody, "", body));
  }

  get bytes(): Uint8Array {
    return (knownBody === undefined && native.body(true)) || native.toBytes(this.body);
  }

  set bytes(bytes: Uint8Array) {
    this.body = bytes;
  }

  get hasBody(): boolean {
    return this.body !== "" || knownBody !== null;
  }

  contains(text: string): boolean {
    if (typeof text !== "string") native.mustBeString(text, "the text");
    return knownBody === undefined ? native.contains(text) : this.body.includes(text);
  }

  removeBody(): void {
    put(Op.RemoveBody, "", "");
    knownBody = null;
  }

  field(path: string): api.Field | undefined {
    return field(this.body, path);
  }

  header(name: string): string | undefined {
    return headerEdits?.has(name) ? headerEdits.get(name) : native.header(native.mustBeString(name, "a name"));
  }

  headers(): Map<string, string> {
    const headers = native.pairMap();
    for (const [name, value] of headerEdits ?? []) {
      if (value === undefined) headers.delete(name);
      else headers.set(name, value);
    }
    return headers;
  }

  setHeader(name: string, value: api.Data): void {
    noteHeader(name, asText(put(Op.SetHeader, name, value)));
  }

  removeHeader(name: string): void {
    put(Op.RemoveHeader, name, "");
    noteHeader(name, undefined);
  }

  drop(): void {
    native.put(Op.Drop, "", "");
  }

  fail(reason: string): void {
    put(Op.Fail, "", String(reason));
  }

  route(channel: string): void {
    put(Op.Route, channel, "");
  }

  emit(body: api.Data): api.Emitted {
    return emit(body);
  }
}

/** One object serves every event. It is frozen, so that a misspelled assignment throws. */
export const event: api.Event = Object.freeze(new Event());
