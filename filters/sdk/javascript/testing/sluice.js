// What a filter gets from `import ... from "sluice"` in Node.js.

import "./natives.js";

export * from "../guest/index.js";
