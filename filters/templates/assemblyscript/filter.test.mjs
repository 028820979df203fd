// Run this with: node --test
import assert from "node:assert/strict";
import { test } from "node:test";
import { start } from "./sdk/testing/index.mjs";

test("drops events that contain DEBUG", () => {
  const result = start().send("DEBUG cache miss", "WARN disk is filling");
  assert.deepEqual(result.bodies, ["WARN disk is filling"]);
  assert.deepEqual(result.failures, []);
});
