// The Sluice filter SDK. Pass onEvent a function, and it is called for each event.
export { Bytes } from "./bytes";
export { Event, Header } from "./event";
export { onEvent, onSetup, onTick, onTimer, Setup, Tick } from "./filter";
export { log, now, randomBytes, readFile } from "./host";
export { Json, json } from "./json";
export { count, Emitted } from "./reply";
export { Scan, State, Timer } from "./state";
export { NOT_A_TIME, parseTime } from "./time";
export { Writer } from "./writer";
