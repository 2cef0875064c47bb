// The speed-up that replays predict for more CPUs and for more hosts, and the map that goes with the second.
/* global run, byId, make, makeTable, formatTime, formatBytes, formatRatio, counted */
"use strict";

const oneCpuTime = run.predictions[0].sameThreads;
const oneHostTime = run.proposals[0].times[0];
const networkChoice = /** @type {HTMLSelectElement} */ (byId("network"));
const hostChoice = /** @type {HTMLSelectElement} */ (byId("host-count"));

/** @typedef {{style: string, points: number[][]}} Curve Each point is a count and a time. */

// Both axes are logarithmic, so a perfect speed-up is a straight line. It is drawn at its size on the screen, so that
// its text stays readable on a phone.
class Chart {
  /**
   * @param {string} id
   * @param {string} noun
   * @param {number} baseline the time that counts as 1×
   * @param {Curve[]} curves
   */
  constructor(id, noun, baseline, curves) {
    this.svg = byId(id);
    this.svg.replaceChildren();
    const points = curves.flatMap((curve) => curve.points);
    const doublings = points.map(([, time]) => Math.log2(baseline / time));
    const across = Math.log2(Math.max(...points.map(([count]) => count)));
    const [low, high] = [Math.floor(Math.min(...doublings) + 0.05), Math.max(2, Math.ceil(Math.max(...doublings)))];
    this.x = (/** @type {number} */ count) => 48 + (this.svg.clientWidth - 66) * Math.log2(count) / across;
    this.y = (/** @type {number} */ time) =>
      250 - 234 * (Math.max(Math.log2(baseline / time), low) - low) / (high - low);

    for (let i = high; i >= low; i -= Math.ceil((high - low) / 12)) {
      const y = this.y(baseline / 2 ** i);
      this.draw("line", {x1: this.x(1), x2: this.x(2 ** across), y1: y, y2: y});
      this.draw("text", {x: 40, y: y + 4, "text-anchor": "end"}, i < 0 ? `1/${2 ** -i}` : `${2 ** i}×`);
    }
    for (let i = 0; i <= across; i += this.x(2) - this.x(1) < 32 ? 2 : 1) {
      this.draw("text", {x: this.x(2 ** i), y: 269, "text-anchor": "middle"}, `${2 ** i}`);
    }
    this.draw("text", {x: this.x(2 ** (across / 2)), y: 286, "text-anchor": "middle"}, `${noun}s; dashes are perfect`);
    const top = 2 ** Math.min(high, across);
    this.draw("line", {class: "ideal", x1: this.x(1), y1: this.y(baseline),
      x2: this.x(top), y2: this.y(baseline / top)});
    for (const curve of curves) this.drawCurve(curve, noun);
  }

  /**
   * @param {string} tag
   * @param {Record<string, string | number>} attributes
   * @param {string} [text]
   * @param {Element} [parent]
   */
  draw(tag, attributes, text = "", parent = this.svg) {
    const shape = document.createElementNS(this.svg.namespaceURI, tag);
    for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, String(value));
    shape.textContent = text;
    return parent.appendChild(shape);
  }

  /**
   * @param {Curve} curve
   * @param {string} noun
   */
  drawCurve({style, points}, noun) {
    const corners = points.map(([count, time]) => [this.x(count), this.y(time)]);
    this.draw("polyline", {class: style, points: corners.join(" ")});
    for (const [count, time] of style === "faint" ? [] : points) {
      const dot =
        this.draw("circle", {class: style, cx: this.x(count), cy: this.y(time), r: style === "more" ? 5.5 : 3});
      this.draw("title", {}, `${counted(count, noun)}: ${formatTime(time)}`, dot);
    }
  }
}

function drawCpus() {
  const chart = new Chart("speedup", "CPU", oneCpuTime, [
    {style: "more", points: run.predictions.map((point) => [point.cpus, point.moreThreads])},
    {style: "same", points: run.predictions.map((point) => [point.cpus, point.sameThreads])},
  ]);
  const [x, y] = [chart.x(Math.min(run.cpus, 1024)), Math.max(chart.y(run.duration), 10)];
  const side = run.cpus > 32 ? {x: x - 11, "text-anchor": "end"} : {x: x + 11, "text-anchor": "start"};
  chart.draw("circle", {class: "measured", cx: x, cy: y, r: 8});
  chart.draw("text", {...side, y: Math.min(y + 18, 244)},
    run.duration > 1.05 * oneCpuTime ? "this run: below 1×" : "this run");
}

function drawHosts() {
  const chosen = networkChoice.selectedIndex;
  const curveOf = (/** @type {number} */ network, /** @type {string} */ style) =>
    ({style, points: run.proposals.map(({hosts, times}) => [hosts, times[network]])});
  return new Chart("hosts", "host", oneHostTime,
    [...run.networks.map((_, network) => curveOf(network, "faint")), curveOf(chosen, "same")]);
}

/** @type {(time: number, baseline: number) => string} */
const timeAndGain = (time, baseline) => `${formatTime(time)} (${formatRatio(baseline / time)})`;

function showMap() {
  const {map, times} = run.proposals[hostChoice.selectedIndex];
  const isLocal = networkChoice.selectedIndex === 0;
  byId("map").textContent = isLocal ? map.replace(/\("host\d+"\)/g, "(\"localhost\")") : map;
  byId("map-about").textContent = `Predicted: ${timeAndGain(times[networkChoice.selectedIndex], oneHostTime)}`;
  byId("copy").textContent = "Copy";
}

// It proposes the fewest hosts that come near the best time.
function showNetwork() {
  const {latency, bandwidth} = run.networks[networkChoice.selectedIndex];
  const times = run.proposals.map((proposal) => proposal.times[networkChoice.selectedIndex]);
  byId("network-about").textContent = `${formatTime(latency)} one way, ${formatBytes(bandwidth)}/s`;
  byId("host-times").replaceChildren(makeTable(["Hosts", "Time"],
    run.proposals.map(({hosts}, i) => [`${hosts}`, timeAndGain(times[i], oneHostTime)])));
  hostChoice.selectedIndex = times.findIndex((time) => time <= 1.2 * Math.min(...times));
  drawHosts();
  showMap();
}

async function copyMap() {
  getSelection()?.selectAllChildren(byId("map"));
  try {
    await navigator.clipboard.writeText(byId("map").textContent ?? "");
    byId("copy").textContent = "Copied";
  } catch {
    byId("copy").textContent = "Press Ctrl-C";
  }
}

function explainPredictions() {
  byId("predictions").append(makeTable(["CPUs", "These threads", "More threads"], run.predictions.map((point) =>
    [`${point.cpus}`, timeAndGain(point.sameThreads, oneCpuTime), timeAndGain(point.moreThreads, oneCpuTime)])));
  const explained = Math.round(100 * run.replayed / run.recorded);
  const rest = run.cpus === 1 ? "All times are scaled to match."
    : "What it misses, such as the cost of passing tokens and the map's placement, is left out of the curves.";
  byId("calibration").textContent =
    `Replayed as it was, this run takes ${explained}% of its measured time. ${rest}`;
  byId("hosts-about").append(`The same replay on hosts of ${counted(run.hostCpus, "CPU")}, each count under its own `,
    "proposed map, with every token's bytes crossing the network. An open array that ", make("code", "[*]"),
    " picks from grows to fill the hosts. Starting the processes and sending shared values are not counted.");
  for (const note of /** @type {HTMLElement[]} */ (Array.from(document.querySelectorAll(".cap")))) {
    note.hidden = !run.threadCap;
    note.textContent = `This run had hardly more parts at a time than its ${counted(run.threadCap, "thread")}. ` +
      "If the program cuts its work by their number, the curve says nothing beyond that: record it with more " +
      "--cap-threads.";
  }
}

networkChoice.append(...run.networks.map(({name}) => new Option(name)));
networkChoice.selectedIndex = 2;
hostChoice.append(...run.proposals.map(({hosts}) => new Option(`${hosts}`)));
networkChoice.onchange = showNetwork;
hostChoice.onchange = showMap;
byId("copy").onclick = copyMap;
explainPredictions();
showNetwork();
new ResizeObserver(() => [drawCpus(), drawHosts()]).observe(byId("speedup"));
drawCpus();
