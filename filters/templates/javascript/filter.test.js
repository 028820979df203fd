// Run this with: node --test
import assert from "node:assert/strict";
import { test } from "node:test";
import { start } from "sluice/testing";
import * as script from "./filter.js";

test("drops events that contain DEBUG", async () => {
  const filter = await start(script);
  const result = await filter.send("DEBUG cache miss", "WARN disk is filling");
  assert.deepEqual(result.bodies, ["WARN disk is filling"]);
  assert.deepEqual(result.failures, []);
});
