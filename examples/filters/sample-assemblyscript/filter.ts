// Keeps a share of JSON events by the hash of a field, so those with one value are all kept or all dropped.
//
//   [interceptors.sample]
//   type = "wasm"
//   module = "filter.wasm"
//   params = { field = "trace_id", percent = 10 } # the defaults
import { Bytes, Event, json, onEvent, onSetup, Setup } from "./sdk";

let field = "";
let percent: i64 = 0;

onSetup((setup: Setup): void => {
  field = setup.param("field", "trace_id");
  percent = setup.intParam("percent", 10);
  if (percent < 0 || percent > 100) setup.refuse("param percent: must be from 0 to 100");
});

onEvent((event: Event): void => {
  const key = json(event.body, field);
  if (key && i64(fnv1a(key.text) % 100) >= percent) event.drop();
});

function fnv1a(bytes: Bytes): u32 {
  let hash: u32 = 0x811c9dc5;
  for (let i = 0; i < bytes.length; i++) hash = (hash ^ bytes[i]) * 0x01000193;
  return hash;
}
