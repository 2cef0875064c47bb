// Fills in the report's figures, bars and tables.
/* global run, OUTSIDE_CALLS, byId, make, formatTime, formatBytes, formatShare, counted, colourOf, nameOf, labelOf */
/* global usedFunctions, laneName, formatRatio, makeTable */
"use strict";

const MOST_LINKS = 200;
const functionWork = run.functions.reduce((sum, func) => sum + func.work, 0);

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
  const notices = [];
  const missing = run.processes.filter((process) => process.isLost).map((process) => process.name);
  document.body.classList.toggle("partial", run.isPartial);
  if (run.isPartial) {
    notices.push("The figures and predictions below are partial: they hold only what ran, and a process that is lost " +
      `takes its measurements with it.${missing.length ? ` None came from ${missing.join(", ")}.` : ""}`);
  }
  if (run.incidentCount > 1) {
    const more = run.incidentCount - run.incidents.length;
    notices.push(run.incidents.map(([time, text]) => `At ${formatTime(time)}: ${text}`).join("\n") +
      (more ? `\n${more} more are not listed.` : ""));
  }
  if (run.markCounts.resume) notices.push("A call went on from a checkpoint. The work before that is not counted.");
  if (run.recorded < run.duration) {
    notices.push(`The timeline, the critical path and the prediction rest on the first ${formatTime(run.recorded)}, ` +
      "when the room for records ran out. The totals cover the whole run.");
  }
  const shown = run.lanes.filter((lane) => !lane.isCaller).length;
  if (shown < run.threadCount) {
    notices.push(`${shown} of ${run.threadCount} threads are shown: the busiest, and all on the critical path.`);
  }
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
    make("div", make("dt", name, run.isPartial ? " (partial)" : ""), make("dd", value), make("dd", note))));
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
    const {kind, file, line, runs, work, bytes, indices, waiting} = run.functions[number];
    return [labelOf(number), kind, `${file.split("/").pop()}:${line}`,
      runs.toLocaleString("en") + (indices ? ` (${indices.toLocaleString("en")} indices)` : ""),
      formatTime(work) + (waiting ? ` and ${formatTime(waiting)} of waits` : ""),
      formatShare(work / functionWork), formatTime(work / runs), formatBytes(bytes / runs)];
  });
  byId("functions").append(makeTable(["Function", "Kind", "Source", "Runs", "Work", "Share", "Each", "Token"], rows));
  const marks = Object.entries(run.markCounts).filter(([, count]) => count);
  if (marks.length) {
    byId("functions").after(make("p", `Between functions: ${marks.map((mark) => mark.join(" ×")).join(", ")}.`));
  }
}

showNotices();
showFigures();
showThreads();
showCriticalPath();
showTraffic();
showFunctions();
