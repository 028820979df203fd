// Splits a change-log record into one event for each of its rows.
//
//   [interceptors.rows]
//   type = "script"
//   file = "filter.ts"
//   params = { rows = "data", key = "id" } # the path of the rows, and of the key in each row
//
// Each row goes out as it was written, so 64-bit ids keep every digit. It gets the header key, and the record's
// table and type.

import type { Event, Setup } from "sluice";

let rowsPath = "data";
let keyPath = "id";

export function setup({ params }: Setup): void {
  rowsPath = params.rows ?? rowsPath;
  keyPath = params.key ?? keyPath;
}

export default function split(event: Event): void {
  if (!event.hasBody) return;
  const rows = event.field(rowsPath);
  if (rows?.raw === "null") return; // a change of schema
  if (!rows?.raw.startsWith("[")) {
    event.fail(`expected an array of rows in "${rowsPath}"`);
    return;
  }
  for (const name of ["table", "type"]) {
    const value = event.field(name);
    if (value) event.setHeader(name, value.text);
  }
  for (const row of rows.items()) {
    const key = row.field(keyPath);
    if (!key) {
      event.fail(`a row has no "${keyPath}"`);
      return;
    }
    event.emit(row.raw).setHeader("key", key.text);
  }
  event.drop();
}
