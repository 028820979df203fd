// The user's functions, and what they are given apart from events.
import { Bytes, EMPTY } from "./bytes";
import { Event, indexOfPair, pairAt } from "./event";
import { Json } from "./json";
import { control, Emitted, emit, Flag, Op, put } from "./reply";
import { Timer } from "./state";

export let eventHandler: ((event: Event) => void) | null = null;
export let setupHandler: ((setup: Setup) => void) | null = null;
export let tickHandler: ((tick: Tick) => void) | null = null;
export let timerHandler: ((timer: Timer) => void) | null = null;

/** Sets the function that handles each event. A filter's variables start afresh after a trap, a reload and a restart. */
export function onEvent(handler: (event: Event) => void): void {
  eventHandler = handler;
}

/** Sets a function that runs once per instance, before any event. */
export function onSetup(handler: (setup: Setup) => void): void {
  setupHandler = handler;
}

/** Sets the function that runs at the interval given to Setup.tickEvery. */
export function onTick(handler: (tick: Tick) => void): void {
  tickHandler = handler;
}

/** Sets the function that handles each timer that is due. See Setup.useTimers. */
export function onTimer(handler: (timer: Timer) => void): void {
  timerHandler = handler;
}

/** The config's params, and the choices that a filter makes once. It is valid until your function returns. */
export class Setup {
  private refused: bool = false;

  constructor(
    private table: usize,
    private count: i32,
  ) {}

  has(name: string): bool {
    return this.find(name) !== null;
  }

  /** Returns a param, or fallback if the config lacks it. One that is not a string in the config is its JSON text. */
  param(name: string, fallback: string = ""): string {
    const value = this.find(name);
    return value ? value.toString() : fallback;
  }

  /** Refuses the config if the param is there but is not a whole number. */
  intParam(name: string, fallback: i64): i64 {
    const value = changetype<Json | null>(this.find(name));
    if (!value) return fallback;
    if (value.isInt) return value.toInt();
    this.refuse(`param ${name}: not a whole number that fits in 64 bits`);
    return fallback;
  }

  /** Refuses the config. The first reason counts. */
  refuse(reason: string): void {
    if (!this.refused) put(Op.Fail, EMPTY, Bytes.from(reason));
    this.refused = true;
  }

  /** Asks the host to keep a State for the filter. One instance then sees every event in order. */
  keepState(): void {
    control.flags |= Flag.State;
  }

  /** Is like keepState, and also lets the filter set timers. */
  useTimers(): void {
    if (!timerHandler) this.refuse("the filter calls useTimers but not onTimer");
    control.flags |= Flag.State | Flag.Timers;
  }

  /** Asks for one instance that sees every event in order. Otherwise several share them, each with its own variables. */
  singleInstance(): void {
    control.flags |= Flag.SingleInstance;
  }

  /** Asks for ticks, from 1 ms to 49 days apart. This implies a single instance. A filter with a State cannot tick. */
  tickEvery(millis: i64): void {
    if (!tickHandler) this.refuse("the filter calls tickEvery but not onTick");
    control.tickMillis = min<i64>(max<i64>(millis, 1), u32.MAX_VALUE) as u32;
  }

  private find(name: string): Bytes | null {
    const index = indexOfPair(this.table, this.count, Bytes.from(name));
    return index < this.count ? pairAt(this.table, index).value : null;
  }
}

/** A chance to emit events when none has arrived, such as the totals of a window. */
export class Tick {
  /** isLast is true when the instance is about to be stopped or replaced, and so should emit all that it holds. */
  constructor(readonly isLast: bool) {}

  /** Adds an event with no headers. */
  emit<T>(body: T): Emitted {
    return emit(Bytes.from(body));
  }
}
