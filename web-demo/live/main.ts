// The page of `gabion apply --ui`. It reads one stream of frames, and sends nothing.

import { byId, onPress } from "../src/dom.js";
import { GraphView } from "../src/graph/view.js";
import { offerTheme } from "../src/theme.js";
import type { Line, Step } from "./frames.js";
import { LogView } from "./log.js";
import { Run } from "./run.js";
import { StepsView } from "./steps.js";
import { SummaryView } from "./summary.js";

/** Frames that come faster are drawn together. The clocks tick at this pace too. */
const DRAW_MS = 200;

const run = new Run();
const filter = byId<HTMLInputElement>("filter");
const summary = new SummaryView();
const graph = new GraphView(byId("graph"), {
  emptyText: "The plan has no nodes.",
  onChoose: choose,
});
const steps = new StepsView(byId("steps"), (node) => choose(run.addressOf(node)));
const log = new LogView(byId("log"));
let chosen: string | undefined;
let isDrawDue = false;

function choose(address: string | undefined): void {
  chosen = address;
  byId("choice").hidden = !address;
  byId("chosen").textContent = address ?? "";
  graph.choose(address);
  draw();
}

function isWanted({ node, address }: Step | Line): boolean {
  const isChosen = !chosen || `${run.addressOf(node)}/`.startsWith(`${chosen}/`);
  return isChosen && (address ?? "").includes(filter.value.trim());
}

function draw(): void {
  summary.show(run);
  graph.show(run.graph, run);
  byId("graph-note").textContent = run.folded?.omitsEdges ? "Too many edges to draw them all" : "";
  steps.show(run, isWanted);
  log.show(run.lines, isWanted);
}

function drawSoon(delay: number): void {
  if (isDrawDue) return;
  isDrawDue = true;
  setTimeout(() => {
    isDrawDue = false;
    draw();
    if (run.status?.startedAt && !run.isOver && !run.lostAt) drawSoon(DRAW_MS);
  }, delay);
}

const events = new EventSource("events");
events.addEventListener("message", ({ data }) => {
  run.take(JSON.parse(data));
  // Otherwise the browser would connect again, to a port that may by then be another program's.
  if (run.isOver) events.close();
  drawSoon(0);
});
events.addEventListener("error", () => {
  run.lostAt = run.now;
  drawSoon(0);
});

offerTheme(byId("theme"));
filter.addEventListener("input", draw);
onPress(byId("show-all"), () => {
  filter.focus();
  choose(undefined);
});
// The lists scroll, so the keyboard must be able to reach them.
for (const id of ["steps", "log", "remarks"]) byId(id).tabIndex = 0;
