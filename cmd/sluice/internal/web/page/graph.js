// The browser lays the cards out in columns. The edges are then drawn between where they landed.

import { channelCard, sinkCard, sourceCard } from "./cards.js";
import { html, show, svg } from "./dom.js";

const graph = document.getElementById("graph");
const edges = document.getElementById("edges");
let links = [];
new ResizeObserver(drawEdges).observe(graph);

export function showGraph({ nodes, history }) {
  const { source: sources = [], channel: unordered = [], sink: sinks = [] } = Object.groupBy(nodes, (n) => n.kind);
  const joined = (node, channel) => node.channels?.includes(channel.name);

  // Each channel goes at the mean height of its sources, so that few edges cross.
  const height = (channel) => {
    const places = sources.flatMap((source, i) => (joined(source, channel) ? [i] : []));
    return places.length > 0 ? places.reduce((a, b) => a + b) / places.length : sources.length;
  };
  const channels = unordered.toSorted((a, b) => height(a) - height(b));
  const stepsOf = (source) => nodes.filter((n) => n.source === source.name);
  const sinksOf = (channel) => sinks.filter((sink) => joined(sink, channel));

  const sourceCards = sources.map((source) => sourceCard(source, stepsOf(source), history));
  show(graph, [
    ...["Sources and filters", "Channels", "Sinks"].map((name) => html("h2", {}, name)),
    html("div", { class: "sources" }, sourceCards),
    html(
      "div",
      { class: "lanes" },
      channels.flatMap((channel) => [channelCard(channel, history), sinkStack(sinksOf(channel), history)]),
    ),
  ]);

  links = channels.flatMap((channel) => [
    ...sources
      .filter((source) => joined(source, channel))
      .map((source) => ({
        from: source,
        to: channel,
        rate: Math.min(source.out, channel.in), // the most that it can be: edges have no counters
        blocked: source.state === "held back" && channel.level !== "ok",
      })),
    ...sinksOf(channel).map((sink) => ({
      from: channel,
      to: sink,
      rate: sink.out,
      blocked: sink.state === "failing" || sink.state === "stalled",
    })),
  ]);
  drawEdges();
}

function sinkStack(sinks, history) {
  const boxes = [...Map.groupBy(sinks, (sink) => sink.group)].flatMap(([group, members]) => {
    const cards = members.map((sink) => sinkCard(sink, history));
    if (!group) return cards;
    const processor = html("span", { class: "type" }, members[0].processor.replace("_", " "));
    return html("div", { class: "group" }, html("h3", {}, html("b", { title: group }, group), processor), cards);
  });
  return html("div", { class: "sinks" }, boxes);
}

function drawEdges() {
  const origin = graph.getBoundingClientRect();
  const cards = new Map([...graph.querySelectorAll(".card")].map((c) => [c.dataset.id, c.getBoundingClientRect()]));
  const middle = (box) => box.top + box.height / 2 - origin.top;
  const busiest = Math.max(...links.map((link) => link.rate), 1);

  const draw = ({ from, to, rate, blocked }) => {
    const [a, b] = [cards.get(from.id), cards.get(to.id)];
    const [x1, y1, x2, y2] = [a.right - origin.left, middle(a), b.left - origin.left, middle(b)];
    const [x, y] = [(x1 + x2) / 2, (y1 + y2) / 2];
    const d = `M${x1},${y1} C${x},${y1} ${x},${y2} ${x2},${y2}`;
    const state = blocked ? "blocked" : rate > 0 ? "moving" : "still";
    return svg(
      "g",
      { class: state, "data-from": from.id, "data-to": to.id },
      svg("path", { class: "pipe", d, "stroke-width": 3 + Math.round(11 * Math.sqrt(rate / busiest)) }),
      svg("path", { class: "events", d }),
      blocked && svg("circle", { cx: x, cy: y, r: 9 }),
      blocked && svg("path", { class: "bar", d: `M${x - 4},${y} h8` }),
    );
  };
  show(edges, links.map(draw));
}
