import { readFileSync, writeFileSync } from "node:fs";
import { start } from "sluice/testing";
import * as script from "./filter.js";

const filter = await start(script, { params: { timers: true } });
let out = "";
for (const line of readFileSync("in.txt", "utf8").split("\n").slice(0, -1)) {
  const [body, ...cells] = line.split("\t");
  const headers = {};
  for (let i = 0; i < cells.length; i += 2) headers[cells[i]] = cells[i + 1];
  const { events, failures } = await filter.send({ body, headers });
  for (const event of events) out += `${event.body ?? ""}\t${event.headers.got ?? ""}\t`;
  out += `${failures.length}\n`;
}
writeFileSync("out.txt", out);
