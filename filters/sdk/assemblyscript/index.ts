// The Sluice filter SDK. Pass onEvent a function, and it is called for each event.
export { Bytes } from "./bytes";
export { Event, Header } from "./event";
export { onEvent, onSetup, onTick, Setup, Tick } from "./filter";
export { log, now, randomBytes, readFile } from "./host";
export { Json, json } from "./json";
export { count, Emitted } from "./reply";
export { NOT_A_TIME, parseTime } from "./time";
export { Writer } from "./writer";
