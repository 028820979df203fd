import { parseTime } from "sluice";

export default function process(event) {
  const millis = parseTime(event.field("time")?.text);
  if (millis === undefined) event.fail("no time");
  else event.setHeader("timestamp", millis);
}
