// Keeps each event, and drops those that contain DEBUG.
import { Event, onEvent } from "./sdk";

onEvent((event: Event): void => {
  if (event.body.includes("DEBUG")) event.drop();
});
