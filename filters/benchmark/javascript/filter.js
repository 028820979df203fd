// This is the benchmark guest in JavaScript. The README beside this folder specifies it.

/** @import { Event, Setup } from "sluice" */

/** @type {Record<string, (event: Event) => void>} */
const jobs = {
  paths(event) {
    if (event.get("status") >= 400 && event.get("url.path") !== "/healthz") {
      event.set("level", "error");
      event.set("user.flagged", true);
      event.remove("cookie");
    }
  },

  library(event) {
    const record = JSON.parse(event.body);
    if (record.status >= 400 && record.url.path !== "/healthz") {
      record.level = "error";
      record.user.flagged = true;
      delete record.cookie;
      event.body = JSON.stringify(record);
    }
  },

  state({ body, state }) {
    state.get(body);
    state.put(body, "1");
  },
};

let job = jobs.paths;

/** @param {Setup} config */
export function setup(config) {
  job = jobs[config.params.with ?? "paths"];
  if (job === jobs.state) config.keepState();
}

/** @param {Event} event */
export default function process(event) {
  job(event);
}
