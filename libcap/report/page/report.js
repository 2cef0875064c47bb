// Fills in the report's figures, bars, tables and speed-up chart.
/* global run, OUTSIDE_CALLS, byId, make, formatTime, formatBytes, formatShare, counted, colourOf, nameOf, labelOf */
/* global usedFunctions, laneName */
"use strict";

const MOST_LINKS = 200;
const functionWork = run.functions.reduce((sum, func) => sum + func.work, 0);
const oneCpuTime = run.predictions[0].sameThreads;

/** @param {number} ratio */
function formatRatio(ratio) {
  return `${ratio >= 100 ? Math.round(ratio).toLocaleString("en") : ratio.toFixed(1)}×`;
}

/**
 * @param {string[]} headings
 * @param {(string | Node)[][]} rows
 */
function makeTable(headings, rows) {
  return make("table", make("tr", ...headings.map((heading) => make("th", heading))),
    ...rows.map((row) => make("tr", ...row.map((cell) => make("td", cell)))));
}

/**
 * @param {[func: number, time: number][]} parts
 * @param {number} whole
 */
function makeBar(parts, whole) {
  const bar = make("div");
  bar.className = "bar";
  for (const [func, time] of parts) {
    const part = bar.appendChild(make("span"));
    part.style.width = `${100 * time / whole}%`;
    part.style.background = colourOf(func);
    part.title = `${nameOf(func)}: ${formatTime(time)}`;
  }
  return bar;
}

function showNotices() {
  const notices = run.processes.filter((process) => process.isLost)
    .map((process) => `Process ${process.name} was lost, and its measurements with it.`);
  if (run.recorded < run.duration) {
    notices.push(`The timeline, the critical path and the prediction rest on the first ${formatTime(run.recorded)}, ` +
      "when the room for records ran out. The totals cover the whole run.");
  }
  const shown = run.lanes.filter((lane) => !lane.isCaller).length;
  if (shown < run.threadCount) notices.push(`The ${shown} busiest of ${counted(run.threadCount, "thread")} are shown.`);
  byId("notices").append(...notices.map((notice) => make("p", notice)));
}

function showFigures() {
  const outside = run.duration - run.inCalls;
  const work = functionWork + outside;
  const runs = run.functions.reduce((sum, func) => sum + func.runs, 0);
  const isWhole = run.recorded === run.duration;
  const figures = [
    ["Run time", formatTime(run.duration), `${formatTime(run.inCalls)} in ${counted(run.calls, "call")}`],
    ["Total work", formatTime(work), `${counted(runs, "function")} and main()`],
    ["Critical path", formatTime(run.path), isWhole ? "with endless CPUs" : "of the recorded part"],
    ["Parallelism", formatRatio(Math.max(work * run.recorded / run.duration / run.path, 1)), "work ÷ critical path"],
    ["CPUs busy in calls", formatShare(run.computing / run.inCalls / run.cpus),
      `${counted(run.cpus, "CPU")}, ${counted(run.threadCount, "thread")}`],
  ];
  byId("figures").append(...figures.map(([name, value, note]) =>
    make("div", make("dt", name), make("dd", value), make("dd", note))));
}

function showThreads() {
  for (const lane of run.lanes.filter((each) => !each.isCaller)) {
    const busy = lane.busy.reduce((sum, [, time]) => sum + time, 0);
    byId("threads").append(make("span", laneName(lane)), makeBar(lane.busy, run.inCalls),
      make("span", formatShare(busy / run.inCalls)));
  }
}

function showCriticalPath() {
  const steps = usedFunctions.filter((func) => run.functions[func].pathRuns > 0)
    .map((func) => ({func, time: run.functions[func].pathTime, runs: run.functions[func].pathRuns}));
  steps.push({func: OUTSIDE_CALLS, time: run.pathOutside, runs: 0});
  for (const {func, time, runs} of steps.sort((a, b) => b.time - a.time)) {
    byId("path").append(make("span", nameOf(func), runs ? ` ×${runs.toLocaleString("en")}` : ""),
      makeBar([[func, time]], run.path), make("span", formatTime(time)));
  }
}

function showTraffic() {
  const links = run.processes
    .flatMap((from) => from.sent.map(([to, tokens, bytes]) => ({from, to: run.processes[to], tokens, bytes})))
    .sort((a, b) => b.bytes - a.bytes);
  const rows = links.slice(0, MOST_LINKS).map(({from, to, tokens, bytes}) =>
    [`${from.name} → ${to.name}`, tokens.toLocaleString("en"), formatBytes(bytes),
      `${formatBytes(bytes / run.inCalls * 1e9)}/s`]);
  byId("traffic").append(rows.length ? makeTable(["Link", "Tokens", "Bytes", "Rate"], rows)
    : make("p", "None: no token left its process."));
  if (links.length > rows.length) byId("traffic").append(make("p", `The busiest of ${links.length} links.`));
}

function showFunctions() {
  const rows = usedFunctions.map((number) => {
    const {kind, file, line, runs, work, bytes} = run.functions[number];
    return [labelOf(number), kind, `${file.split("/").pop()}:${line}`, runs.toLocaleString("en"), formatTime(work),
      formatShare(work / functionWork), formatTime(work / runs), formatBytes(bytes / runs)];
  });
  byId("functions").append(makeTable(["Function", "Kind", "Source", "Runs", "Work", "Share", "Each", "Token"], rows));
}

/**
 * Adds a shape to the speed-up chart.
 * @param {string} tag
 * @param {Record<string, string | number>} attributes
 * @param {string} [text]
 * @param {Element} [parent]
 */
function draw(tag, attributes, text = "", parent = byId("speedup")) {
  const shape = document.createElementNS(byId("speedup").namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
  shape.textContent = text;
  return parent.appendChild(shape);
}

// Both axes are logarithmic, so a perfect speed-up is a straight line.
function drawSpeedUp() {
  const best = Math.max(...run.predictions.map((point) => oneCpuTime / Math.min(point.sameThreads, point.moreThreads)));
  const doublings = Math.max(2, Math.ceil(Math.log2(best * 1.05)));
  const x = (/** @type {number} */ cpus) => 46 + 45.5 * Math.log2(cpus);
  const y = (/** @type {number} */ speedUp) => 250 - 234 * Math.log2(Math.max(speedUp, 1)) / doublings;
  for (let i = 0; i <= doublings; i++) {
    draw("line", {x1: x(1), x2: x(1024), y1: y(2 ** i), y2: y(2 ** i)});
    draw("text", {x: x(1) - 10, y: y(2 ** i) + 4, "text-anchor": "end"}, `${2 ** i}×`);
  }
  for (let cpus = 1; cpus <= 1024; cpus *= 2) draw("text", {x: x(cpus), y: 269, "text-anchor": "middle"}, `${cpus}`);
  draw("text", {x: x(32), y: 286, "text-anchor": "middle"}, "CPUs");
  const top = 2 ** Math.min(doublings, 10);
  draw("line", {class: "ideal", x1: x(1), y1: y(1), x2: x(top), y2: y(top)});
  draw("text", {x: x(top) - 16, y: y(top) + 12, "text-anchor": "end"}, "perfect");

  for (const [key, style] of /** @type {const} */ ([["moreThreads", "more"], ["sameThreads", "same"]])) {
    const points = run.predictions.map((point) => [x(point.cpus), y(oneCpuTime / point[key])]);
    draw("polyline", {class: style, points: points.join(" ")});
    run.predictions.forEach((point, i) => {
      const dot = draw("circle", {class: style, cx: points[i][0], cy: points[i][1], r: 3.5});
      draw("title", {}, `${counted(point.cpus, "CPU")}: ${formatTime(point[key])}`, dot);
    });
  }
  const here = {x: x(Math.min(run.cpus, 1024)), y: y(oneCpuTime / run.duration)};
  draw("circle", {class: "measured", cx: here.x, cy: here.y, r: 7});
  draw("text", {x: here.x + 11, y: Math.min(here.y + 16, 244)},
    run.duration > 1.05 * oneCpuTime ? "this run: below 1×" : "this run");
}

function showPredictions() {
  const cell = (/** @type {number} */ time) => `${formatTime(time)} (${formatRatio(oneCpuTime / time)})`;
  byId("predictions").append(makeTable(["CPUs", "These threads", "More threads"],
    run.predictions.map((point) => [`${point.cpus}`, cell(point.sameThreads), cell(point.moreThreads)])));
  const explained = run.replayed / run.recorded;
  const rest = run.cpus === 1 ? "All times are scaled to match."
    : "What it misses, such as the cost of passing tokens and the map's placement, is left out of the curves.";
  byId("calibration").textContent =
    `Replayed as it was, this run takes ${Math.round(100 * explained)}% of its measured time. ${rest}`;
}

showNotices();
showFigures();
showThreads();
showCriticalPath();
showTraffic();
showFunctions();
drawSpeedUp();
showPredictions();
