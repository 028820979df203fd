import { Event, json, NOT_A_TIME, onEvent, parseTime } from "./sdk";

onEvent((event: Event): void => {
  const field = json(event.body, "time");
  const millis = field ? parseTime(field.text) : NOT_A_TIME;
  if (millis === NOT_A_TIME) event.fail("no time");
  else event.setHeader("timestamp", millis);
});
