import { html, svg } from "./dom.js";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Writes a count or a rate in at most five characters, as `sluice top` does. */
export const short = (n) =>
  compact
    .format(n < 10 ? Math.ceil(n * 10) / 10 : Math.round(n))
    .replace("K", "k")
    .replace("B", "G");

export const exact = (n) => n.toLocaleString("en");

export const clock = (time) => new Date(time).toLocaleTimeString("en", { hourCycle: "h23" });

/** A large number with its unit. */
export const figure = (value, unit) => html("span", { class: "figure" }, value, html("small", {}, unit));

/** A short history is stretched, but no further than this. */
const leastPoints = 30;

/** Draws values from zero up, the latest at the right. */
export function sparkline(values = []) {
  const width = Math.max(values.length, leastPoints) - 1;
  const top = Math.max(...values) || 1;
  const first = width - values.length + 1;
  const line = values.map((value, i) => `${first + i},${(96 - (84 * value) / top).toFixed(1)}`).join(" ");
  return svg(
    "svg",
    { class: "spark", viewBox: `0 0 ${width} 100`, preserveAspectRatio: "none", "aria-hidden": true },
    svg("polygon", { points: `${first},100 ${line} ${width},100` }),
    svg("polyline", { points: line }),
  );
}
