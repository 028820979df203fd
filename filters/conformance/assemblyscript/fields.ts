import { headerOrEmpty } from "./headers";
import { Bytes, Event } from "./sdk";

/** Returns false if the action is not one on fields. */
export function actOnFields(event: Event, action: string, path: Bytes): bool {
  if (action === "field-get") get(event, path);
  else if (action === "field-copy") copy(event, path);
  else if (action === "field-text") event.set(path, headerOrEmpty(event, "value"));
  else if (action === "field-json") event.setJson(path, headerOrEmpty(event, "value"));
  else if (action === "field-remove") event.remove(path);
  else if (action === "field-types") setEachType(event);
  else if (action === "field-mix") mix(event);
  else if (action === "field-emit") event.emit(event.body).set(path, "new").remove("old");
  else if (action === "is-json") event.setHeader("got", event.isJson);
  else return false;
  return true;
}

function get(event: Event, path: Bytes): void {
  const field = event.get(path);
  event.setHeader("got", field ? field.text : Bytes.from("none"));
}

function copy(event: Event, path: Bytes): void {
  const field = event.get(path);
  if (field) event.set("copy", field);
}

function setEachType(event: Event): void {
  event.set("i", -7);
  event.set("f", 2.5);
  event.set("b", true);
  event.setNull("z");
}

function integerAt(event: Event, path: string): i64 {
  const field = event.get(path);
  return field ? field.toInt() : 0;
}

function mix(event: Event): void {
  event.setBody('{"a":1}');
  event.set("b", integerAt(event, "a") + 1);
  event.setHeader("seen", event.body);
  event.remove("a");
  event.set("c", integerAt(event, "b") + 1);
}
