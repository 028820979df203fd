import type * as api from "sluice";
import { Field, field } from "./json";
import * as native from "./native";
import { emit, Op, put } from "./reply";

/** The body once it has been read or edited, and null if it is missing. */
let knownBody: string | null | undefined;
/** Names and values in turn, up to editsEnd, so that an edit allocates nothing. A removed header's value is undefined. */
const edits: (string | undefined)[] = [];
let editsEnd = 0;
let onEvent: (event: api.Event) => unknown;

export function setHandler(handler: typeof onEvent): void {
  onEvent = handler;
}

/** Hands the shim's current event to the filter. */
export function process(): void {
  const result = onEvent(event);
  if (result !== undefined) native.refusePromise(result);
  knownBody = undefined;
  editsEnd = 0;
}

class Event implements api.Event {
  get body(): string {
    if (knownBody === undefined) knownBody = native.body(false) ?? null;
    return knownBody ?? "";
  }

  set body(body: api.Data) {
    const written = put(Op.SetBody, "", body);
    knownBody = typeof written === "string" ? written : native.toText(written);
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
    const raw = knownBody === undefined && typeof path === "string" && native.bodyField(path);
    if (raw === false) return field(this.body, path);
    return raw === undefined ? undefined : new Field(raw);
  }

  header(name: string): string | undefined {
    for (let i = editsEnd - 2; i >= 0; i -= 2) if (edits[i] === name) return edits[i + 1];
    if (typeof name !== "string") native.mustBeString(name, "a name");
    return native.header(name);
  }

  headers(): Map<string, string> {
    const headers = native.pairMap();
    for (let i = 0; i < editsEnd; i += 2) headers.set(edits[i] as string, edits[i + 1] as string);
    if (editsEnd > 0) for (const [name, value] of headers) if (value === undefined) headers.delete(name);
    return headers;
  }

  setHeader(name: string, value: api.Data): void {
    const written = put(Op.SetHeader, name, value);
    const text = typeof written === "string" ? written : native.toText(written);
    edits[editsEnd++] = name;
    edits[editsEnd++] = text;
  }

  removeHeader(name: string): void {
    put(Op.RemoveHeader, name, "");
    edits[editsEnd++] = name;
    edits[editsEnd++] = undefined;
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
const event: api.Event = Object.freeze(new Event());
