import { headerOrEmpty } from "./headers";
import { Bytes, count, Event, json, onTimer, Timer, Writer } from "./sdk";

onTimer((timer: Timer): void => {
  const fired = timer.state.add("fired", 1);
  count("timers");
  timer.emit("{}").set("key", timer.key).set("at", timer.time).set("clock", timer.isClock).set("n", fired);
  if (timer.key.equals("fail")) timer.fail("bad timer");
  else if (timer.key.equals("panic")) throw new Error("bad timer");
  else if (timer.key.equals("again") && fired < 3) timer.state.setTimer(timer.key, timer.time);
});

/** Returns false if the action is not one on state. */
export function actOnState(event: Event, action: string, key: Bytes): bool {
  const state = event.state;
  const ttl = integer(headerOrEmpty(event, "ttl"));
  if (action === "get") get(event, key);
  else if (action === "put") state.put(key, event.body, ttl);
  else if (action === "add") event.setBody(state.add(key, integer(event.body), ttl));
  else if (action === "delete") state.delete(key);
  else if (action === "scan") scan(event, key);
  else if (action === "clear") for (const entries = state.scan(key); entries.next(); ) state.delete(entries.key);
  else if (action === "times") event.setBody(`${state.time} ${state.watermark}`);
  else if (action === "timer") state.setTimer(key, integer(event.body));
  else if (action === "clock-timer") state.setClockTimer(key, integer(event.body));
  else if (action === "cancel") state.cancelTimer(key);
  else if (action === "cancel-clock") state.cancelClockTimer(key);
  else return false;
  return true;
}

function integer(text: Bytes): i64 {
  const value = json(text, "");
  return value ? value.toInt() : 0;
}

function get(event: Event, key: Bytes): void {
  const value = event.state.get(key);
  event.setBody(value ? value : Bytes.from("none"));
}

function scan(event: Event, prefix: Bytes): void {
  const out = new Writer();
  for (const entries = event.state.scan(prefix); entries.next(); ) {
    if (out.bytes.length > 0) out.write(",");
    out.write(entries.key).write("=").write(entries.value);
  }
  event.setBody(out.bytes);
}
