// What the shim calls. This module runs before the filter's, so that an exception at its top level is described too.

import type * as api from "sluice";
import { process, setHandler } from "./event";
import { describe } from "./globals";
import { unquote } from "./json";
import * as native from "./native";
import { emit, Op, put } from "./reply";

let onSetup: ((setup: api.Setup) => unknown) | undefined;
let onTick: ((tick: api.Tick) => unknown) | undefined;
let hasHandler = false;

export function register(
  onEvent: (event: api.Event) => unknown,
  hooks: { setup?: typeof onSetup; tick?: typeof onTick },
): void {
  setHandler(onEvent);
  hasHandler = typeof onEvent === "function";
  onSetup = hooks.setup;
  onTick = hooks.tick;
}

function configure(): void {
  if (!hasHandler) throw new TypeError("the filter's default export must be a function");
  let flags = 0;
  let tickMillis = 0;
  const choices: api.Setup = {
    params: Object.setPrototypeOf(Object.fromEntries(native.pairMap()), null),
    singleInstance() {
      flags = 1;
    },
    tickEvery(milliseconds) {
      if (!onTick) throw new Error("the filter calls tickEvery but exports no tick function");
      if (!(milliseconds >= 1 && milliseconds < 2 ** 32)) throw new RangeError("tickEvery takes from 1 ms to 49 days");
      tickMillis = Number(milliseconds);
    },
  };
  native.refusePromise(onSetup?.(choices));
  native.configure(flags, tickMillis);
}

function setup(): void {
  try {
    configure();
  } catch (thrown) {
    // A plain Error is a refusal on purpose. Any other kind is likely a bug, and needs its stack.
    put(Op.Fail, "", thrown instanceof Error && thrown.name === "Error" ? String(thrown.message) : describe(thrown));
  }
}

function tick(last: boolean): void {
  native.refusePromise(onTick?.({ last, emit }));
}

native.attach(describe, unquote, setup, process, tick);
