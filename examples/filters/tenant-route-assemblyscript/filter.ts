// Sends each JSON event to its tenant's channel, or to a shared one.
//
//   [selectors.by_tenant]
//   type = "wasm"
//   module = "filter.wasm"
//   params = { tenants = { acme = "gold" }, field = "tenant", others = "shared" } # the last two are the defaults
import { Bytes, Event, json, onEvent, onSetup, Setup } from "./sdk";

let tenants = Bytes.from("{}");
let field = "";
let others = "";

onSetup((setup: Setup): void => {
  tenants = Bytes.from(setup.param("tenants", "{}"));
  if (!tenants.startsWith("{")) setup.refuse("param tenants: must be a table of tenant = channel");
  field = setup.param("field", "tenant");
  others = setup.param("others", "shared");
});

onEvent((event: Event): void => {
  const tenant = json(event.body, field);
  const channel = tenant ? json(tenants, tenant.text) : null; // a path, so names with dots go to the shared channel
  if (channel && channel.isString) event.route(channel.text);
  else event.route(others);
});
