import { html } from "./dom.js";
import { exact, figure, short, sparkline } from "./figures.js";

const title = (node) => [html("b", { title: node.name }, node.name), html("span", { class: "type" }, node.type)];

const badge = (node) => html("span", { class: "badge" }, node.state);

/** One line of facts, each a value and a label. Those with no value are left out. */
const facts = (...pairs) =>
  html(
    "p",
    { class: "facts" },
    pairs.filter(([value]) => value).map(([value, label]) => html("span", {}, html("b", {}, value), ` ${label}`)),
  );

const mishaps = (node) => [
  [node.deadLettered && exact(node.deadLettered), "dead-lettered"],
  [node.lost && exact(node.lost), "lost"],
  [node.failedWrites && exact(node.failedWrites), "failed writes"],
];

const problem = (node) => node.problem && html("p", { class: "problem", title: node.problem }, node.problem);

function card(node, history, headline, ...rest) {
  return html(
    "article",
    { class: `card ${node.level}`, "data-id": node.id },
    html("h3", {}, title(node), badge(node)),
    html("div", { class: "reading" }, headline, sparkline(history[node.id])),
    ...rest,
    problem(node),
  );
}

function step(node) {
  return html(
    "li",
    { class: `step ${node.level}`, "data-id": node.id },
    html("h4", {}, title(node), html("span", { class: "rate" }, `${short(node.in)} → ${short(node.out)}/s`)),
    facts([node.filtered && exact(node.filtered), "filtered"], ...mishaps(node)),
    problem(node),
  );
}

export const sourceCard = (node, steps, history) =>
  card(
    node,
    history,
    figure(short(node.in), "/s"),
    facts([node.lag, "behind"], [node.lost && exact(node.lost), "lost"]),
    html("p", { class: "facts route" }, "into ", html("b", {}, node.channels?.join(", "))),
    steps.length > 0 && html("ol", {}, steps.map(step)),
  );

export const channelCard = (node, history) =>
  card(
    node,
    history,
    figure(short(node.queued), " queued"),
    node.fill !== null && html("progress", { value: node.fill, "aria-label": "Fill" }),
    facts(
      [node.fill !== null && `${Math.floor(100 * node.fill)}%`, "full"],
      [node.oldest, "oldest"],
      [short(node.in), "in/s"],
      [short(node.out), "out/s"],
      ...mishaps(node),
    ),
  );

export const sinkCard = (node, history) =>
  card(node, history, figure(short(node.out), "/s"), facts([node.latency, "latency"], ...mishaps(node)));
