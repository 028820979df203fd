// The module's exports. asconfig.json makes this an entry file beside the filter's own.
import { ENTRY_SIZE, Event, eventAt } from "./event";
import { eventHandler, Setup, setupHandler, Tick, tickHandler, timerHandler } from "./filter";
import { endTurn, keepScratch } from "./memory";
import { control, Flag } from "./reply";
import { state_next } from "./sluice";
import { currentTimer } from "./state";

/** What state_next returns, other than an event's index. */
enum Step {
  Done = -1,
  ClockTimer = -3,
}

let buffer: usize = 0;
let capacity: usize = 0;

export function sluice_abi_v1(): usize {
  return changetype<usize>(control);
}

export function sluice_buffer(size: usize): usize {
  if (size >= capacity) {
    heap.free(buffer);
    capacity = size + size / 4 + 1;
    buffer = heap.alloc(capacity);
  }
  return buffer;
}

export function sluice_init(params: usize, count: i32): void {
  const setup = new Setup(params, count);
  const handler = setupHandler;
  if (handler) handler(setup);
  if (!eventHandler) setup.refuse("the filter never calls onEvent");
  keepScratch();
}

export function sluice_process(events: usize, count: i32): void {
  const handler = eventHandler;
  if (!handler) return;
  if (control.flags & Flag.State) {
    runSteps(events, handler);
    return;
  }
  for (let i = 0; i < count; i++) {
    control.cursor = i;
    handler(eventAt(events + i * ENTRY_SIZE));
    endTurn();
  }
}

/** Handles the events and timers that the host hands out. */
function runSteps(events: usize, handleEvent: (event: Event) => void): void {
  const handleTimer = timerHandler;
  for (let step = state_next(); step !== Step.Done; step = state_next()) {
    if (step >= 0) handleEvent(eventAt(events + step * ENTRY_SIZE));
    else if (handleTimer) handleTimer(currentTimer(step === Step.ClockTimer));
    endTurn();
  }
}

export function sluice_tick(last: bool): void {
  const handler = tickHandler;
  if (handler) handler(new Tick(last));
  endTurn();
}
