// The benchmark guest in AssemblyScript. The README above this folder specifies it.
import { Event, onEvent, onSetup, Setup } from "./sdk";

let withState = false;

onSetup((setup: Setup): void => {
  const way = setup.param("with");
  withState = way === "state";
  if (withState) setup.keepState();
  else if (way !== "paths") setup.refuse("param with: must be paths or state, as there is no usual JSON library");
});

onEvent((event: Event): void => {
  if (withState) {
    event.state.get(event.body);
    event.state.put(event.body, "1");
  } else {
    edit(event);
  }
});

function edit(event: Event): void {
  const status = event.get("status");
  if (!status || status.toInt() < 400) return;
  const path = event.get("url.path");
  if (path && path.text.equals("/healthz")) return;
  event.set("level", "error");
  event.set("user.flagged", true);
  event.remove("cookie");
}
