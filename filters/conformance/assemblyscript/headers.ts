import { Bytes, Event } from "./sdk";

export function headerOrEmpty(event: Event, name: string): Bytes {
  const value = event.header(name);
  return value ? value : Bytes.from("");
}
