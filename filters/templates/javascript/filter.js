// Keeps each event, and drops those that contain DEBUG.

/**
 * Called for each event. An exception, or event.fail, fails only that event.
 * @param {import("sluice").Event} event
 */
export default function process(event) {
  if (event.contains("DEBUG")) event.drop();
}
