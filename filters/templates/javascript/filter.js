// Keeps each event, and drops those that contain DEBUG.

/**
 * Called for each event. To fail one on purpose, call event.fail with the reason.
 * @param {import("sluice").Event} event
 */
export default function process(event) {
  if (event.contains("DEBUG")) event.drop();
}
