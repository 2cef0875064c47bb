// The run's data, as page.c writes it, and what every part of the page uses. Times are nanoseconds.
/* exported run, OUTSIDE_CALLS, byId, make, formatTime, formatBytes, formatShare, counted, colourOf, nameOf, labelOf */
/* exported usedFunctions, laneName, formatRatio, makeTable */
"use strict";

/**
 * @typedef {{name: string, file: string, line: number, kind: string, runs: number, work: number, bytes: number,
 *            indices: number, waiting: number, pathRuns: number, pathTime: number}} CapFunction
 * @typedef {{name: string, isLost: boolean, sent: [to: number, tokens: number, bytes: number][]}} Process
 * @typedef {{name: string, process: number, isCaller: boolean, busy: [func: number, time: number][]}} Lane
 * @typedef {[lane: number, func: number, start: number, length: number, count: number, busy: number,
 *            flags: number]} Span
 * @typedef {{cpus: number, sameThreads: number, moreThreads: number}} Prediction
 * @typedef {object} Run
 * @property {number} cpus
 * @property {number} duration
 * @property {number} recorded How much of the duration the spans, the path and the replay cover.
 * @property {number} inCalls
 * @property {number} calls
 * @property {number} computing
 * @property {number} replayed What the replay gives for the run as it was, before scaling.
 * @property {number} path
 * @property {number} pathOutside
 * @property {number} threadCount
 * @property {CapFunction[]} functions
 * @property {Process[]} processes
 * @property {Prediction[]} predictions
 * @property {number} hostCpus
 * @property {number} threadCap The number of threads that the work seems to be cut by, or 0.
 * @property {{name: string, latency: number, bandwidth: number}[]} networks
 * @property {{hosts: number, map: string, times: number[]}[]} proposals With a time for each network.
 * @property {boolean} isPartial
 * @property {number} incidentCount
 * @property {[time: number, text: string][]} incidents
 * @property {Record<string, number>} markCounts
 * @property {[lane: number, time: number, name: string, number: number][]} marks
 * @property {Lane[]} lanes
 * @property {Span[]} spans
 */

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @type {Run} */
const run = JSON.parse(byId("data").textContent ?? "");

// Stands for a function's number where the program's own code ran.
const OUTSIDE_CALLS = -1;

// The numbers of the functions that ran, most work first.
const usedFunctions = [...run.functions.keys()]
  .filter((number) => run.functions[number].runs > 0)
  .sort((a, b) => run.functions[b].work - run.functions[a].work);

/**
 * Strings become text, never markup.
 * @param {string} tag
 * @param {(string | Node)[]} children
 */
function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/**
 * @param {number} value
 * @param {number} step
 * @param {string[]} units
 */
function scaled(value, step, units) {
  let unit = 0;
  for (; value >= 999.5 && unit < units.length - 1; unit++) value /= step;
  return `${unit === 0 || value >= 999.5 ? Math.round(value) : value.toPrecision(3)} ${units[unit]}`;
}

/** @param {number} time */
function formatTime(time) {
  return scaled(time, 1000, ["ns", "µs", "ms", "s"]);
}

/** @param {number} bytes */
function formatBytes(bytes) {
  return scaled(bytes, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
}

/** @param {number} share */
function formatShare(share) {
  return share > 0 && share < 0.005 ? "<1%" : `${Math.round(100 * Math.min(share || 0, 1))}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : noun.endsWith("s") ? "es" : "s"}`;
}

/** @param {number} ratio */
function formatRatio(ratio) {
  return `${ratio >= 100 ? Math.round(ratio).toLocaleString("en") : ratio.toFixed(ratio < 0.95 ? 2 : 1)}×`;
}

/**
 * @param {string[]} headings
 * @param {(string | Node)[][]} rows
 */
function makeTable(headings, rows) {
  const makeCell = (/** @type {string | Node} */ content, /** @type {number} */ column) => {
    const cell = make("td", content);
    cell.dataset.heading = headings[column];
    return cell;
  };
  return make("table", make("tr", ...headings.map((heading) => make("th", heading))),
    ...rows.map((row) => make("tr", ...row.map(makeCell))));
}

const PALETTE = ["#3b7be0", "#ee8a2b", "#2aa889", "#d6568f", "#8a6be0", "#c2a318", "#3fb4d8", "#a9714b"];

// The functions with the least work share one colour.
/** @param {number} func */
function colourOf(func) {
  return func === OUTSIDE_CALLS ? "#98a1b3" : PALETTE[usedFunctions.indexOf(func)] ?? "#6c8a5b";
}

/** @param {number} func */
function nameOf(func) {
  return func === OUTSIDE_CALLS ? "outside calls" : run.functions[func].name;
}

/**
 * A function's name with its colour.
 * @param {number} func
 */
function labelOf(func) {
  const swatch = make("i");
  swatch.style.color = colourOf(func);
  return make("span", swatch, nameOf(func));
}

/** @param {Lane} lane */
function laneName(lane) {
  return run.processes.length > 1 ? `${lane.name} (${run.processes[lane.process].name})` : lane.name;
}
