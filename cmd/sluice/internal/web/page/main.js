import { html, show } from "./dom.js";
import { clock, exact, figure, short, sparkline } from "./figures.js";
import { showGraph } from "./graph.js";

const pollEvery = 1000;
const patience = 5000;

const byId = (id) => document.getElementById(id);

function showVerdict({ level, verdict, findings }) {
  const finding = (f) =>
    html("li", { class: f.level }, html("span", {}, f.text), f.cause && html("code", { title: f.cause }, f.cause));
  byId("verdict").className = level;
  show(byId("verdict"), [html("h2", {}, verdict), html("ul", {}, findings.map(finding))]);
}

function showTotals({ total, history }) {
  const tile = (key, name, unit, note, level = "ok") =>
    html(
      "div",
      { class: `tile ${level}`, "data-id": key },
      html("h2", {}, name),
      figure(short(total[key]), unit),
      html("p", {}, note),
      sparkline(history[key]),
    );
  show(byId("totals"), [
    tile("in", "Read", "/s", `${exact(total.read)} in all`),
    tile("out", "Delivered", "/s", `${exact(total.delivered)} in all`),
    tile("queued", "Queued", "", total.oldest ? `oldest ${total.oldest}` : "in channels"),
    tile(
      "deadLetters",
      "Dead letters",
      "",
      `${exact(total.lost)} lost`,
      total.lost ? "bad" : total.deadLetters ? "warn" : "ok",
    ),
  ]);
}

function showRecent({ recent }) {
  const row = (r) =>
    html(
      "li",
      { class: r.until ? "over" : r.level },
      html("time", {}, `${clock(r.since)} – ${r.until ? clock(r.until) : "now"}`),
      html("span", {}, r.text, r.cause && html("code", { title: r.cause }, r.cause)),
    );
  show(byId("recent"), [
    html("h2", {}, "Recent problems"),
    recent.length > 0 ? html("ul", {}, recent.map(row)) : html("p", {}, "None."),
  ]);
}

async function ask() {
  const response = await fetch("view.json", { signal: AbortSignal.timeout(patience) });
  if (!response.ok) throw new Error(response.statusText);
  return response.json();
}

let answered;

async function refresh() {
  const view = await ask().catch(() => null);
  setTimeout(refresh, pollEvery);
  document.body.classList.toggle("stale", !view);
  byId("silence").hidden = Boolean(view);
  if (!view) {
    const age = answered ? ` What follows is how it stood at ${clock(answered)}.` : "";
    show(byId("silence"), [new Text(`The agent is not answering.${age}`)]);
    document.title = "Not answering · Sluice";
    return;
  }
  answered = Date.now();
  document.title = `${view.verdict} · Sluice`;
  byId("uptime").textContent = view.uptime && `up ${view.uptime}`;
  for (const part of [showVerdict, showTotals, showGraph, showRecent]) part(view);
}

refresh();
