// `data` has the chart data for each table. An estimate is [value, low, high].
"use strict";

const maxVisibleEntries = 12; // The legend turns on the others.
const maxUncrowdedCurves = 3; // With more, the bands would hide the curves.
const successAxis = { title: "success", tickformat: ".1~%" };
const getVisibility = (index) => ({ visible: index < maxVisibleEntries ? true : "legendonly" });

function makeErrorBars(estimates) {
  return {
    array: estimates.map(([value, , high]) => high - value),
    arrayminus: estimates.map(([value, low]) => value - low),
    thickness: 1,
  };
}

function makePaddedRange(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const padding = (high - low) * 0.06 || 0.05;
  return [low - padding, high + padding];
}

// An axis for the rows' estimates under `key`. An entry far below all others, such as `random`, would make them
// indistinguishable, so it is left outside the range and named in `note`.
function makeZoomedAxis(rows, key, extraValues = []) {
  const [lowest, ...others] = rows.toSorted((a, b) => a[key][0] - b[key][0]);
  if (others.length < 3) return { note: "" };
  const range = makePaddedRange([...others.flatMap((row) => row[key]), ...extraValues]);
  if (range[0] - lowest[key][0] < 2 * (range[1] - range[0])) return { note: "" };
  return { range, note: `Off the scale: ${escapeLabel(lowest.name)}, at ${lowest[key][0].toFixed(2)}. Double-click to zoom out.` };
}

function sortBy(heading) {
  const table = heading.closest("table");
  const isTextColumn = heading.classList.contains("text");
  const sorted = heading.getAttribute("aria-sort");
  const ascending = sorted ? sorted === "descending" : isTextColumn || heading.cellIndex === 0;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
  const compare = (a, b) => {
    if (isTextColumn) return a.textContent.localeCompare(b.textContent) * (ascending ? 1 : -1);
    const [x, y] = [a.dataset.value, b.dataset.value];
    if (x === undefined || y === undefined) return (x === undefined) - (y === undefined); // Empty cells go last.
    return (x - y) * (ascending ? 1 : -1);
  };
  const rows = [...table.tBodies[0].rows];
  table.tBodies[0].append(...rows.sort((a, b) => compare(a.cells[heading.cellIndex], b.cells[heading.cellIndex])));
}

// Over five points. At the start, where curves are steep, the window shrinks on both sides to stay centred.
function computeMovingAverage(values) {
  return values.map((_, index) => {
    const radius = Math.min(2, index);
    return computeMean(values.slice(index - radius, index + radius + 1));
  });
}

// A row's curve has the columns dialogues, then mean, low and high for success and for reward.
function makeCurveTraces(row, index, meanColumn, isSmoothed) {
  const dialogues = row.curve.map((point) => point[0]);
  const [mean, low, high] = [0, 1, 2]
    .map((offset) => row.curve.map((point) => point[meanColumn + offset]))
    .map((values) => (isSmoothed ? computeMovingAverage(values) : values));
  const band = makeTrace(row.name, [...dialogues, ...dialogues.toReversed()], [...high, ...low.toReversed()], {
    ...getVisibility(index),
    fill: "toself",
    fillcolor: getColour(row.name) + "28",
    line: { width: 0 },
    hoverinfo: "skip",
    showlegend: false,
  });
  const line = makeTrace(row.name, dialogues, mean, {
    ...getVisibility(index),
    name: escapeLabel(row.name + (row.curveSuffix ?? "")),
    mode: "lines+markers",
    marker: { ...getMarker(row.name), size: 7, maxdisplayed: 8 },
  });
  return { band, line };
}

// Many curves converge, and can be told apart only on a scale that fits their second halves.
function makeCurveRange(lines, levels) {
  const lateValues = lines.flatMap((line) => line.y.filter((_, index) => line.x[index] >= line.x.at(-1) / 2));
  const [low, high] = makePaddedRange(lateValues);
  const values = [...lines.flatMap((line) => line.y), ...levels];
  return makePaddedRange(values.filter((value) => value >= low - (high - low)));
}

function drawCurves(parent, leaderboard) {
  const learners = leaderboard.rows.filter((row) => row.curve?.length);
  if (learners.length === 0) return;
  const baselines = leaderboard.rows.filter((row) => !row.curve?.length);
  const end = Math.max(...learners.map((row) => row.curve.at(-1)[0]));
  const isCrowded = learners.length > maxUncrowdedCurves;
  const isTraining = leaderboard.curves === "training";
  const notes = [isTraining ? "Solid lines: mean over seeds, with exploration, smoothed over 5 points." : "Solid lines: mean over seeds."];
  if (baselines.length > 0) notes[0] += " Dotted lines: test scores of entries that have no curve.";
  if (isCrowded) notes.push("The scale fits the second half of training. Double-click the chart to zoom out, or a name to isolate it.");

  const label = appendElement(parent, "label", { className: "controls" });
  const checkbox = appendElement(label, "input", { type: "checkbox", checked: !isCrowded });
  label.append(" Shade the band that holds 80% of each learner's seeds");

  for (const [measure, meanColumn, axis] of [["success", 1, successAxis], ["reward", 4, { title: "reward" }]]) {
    const curves = learners.map((row, index) => makeCurveTraces(row, index, meanColumn, isTraining && !row.curveSuffix));
    const levelValues = baselines.map((row) => row[measure][0]);
    const range = isCrowded ? makeCurveRange(curves.slice(0, maxVisibleEntries).map(({ line }) => line), levelValues) : undefined;
    const levels = baselines.map((row) => {
      const level = row[measure][0];
      const name = escapeLabel(row.name) + (range && level < range[0] ? " (off the scale)" : "");
      return makeTrace(row.name, [0, end], [level, level], { name, line: { color: getColour(row.name), dash: "dot" } });
    });
    const getOpacity = () => (checkbox.checked ? 1 : 0);
    const traces = [...curves.map(({ band }) => ({ ...band, opacity: getOpacity() })), ...curves.map(({ line }) => line), ...levels];
    const title = `Learning curves: ${measure} on ${leaderboard.curves} dialogues`;
    const layout = { subtitle: notes.join("<br>"), isLarge: true };
    const chart = drawChart(parent, title, traces, { title: "training dialogues", tickformat: ",~r" }, { ...axis, range }, layout);
    checkbox.addEventListener("change", () => Plotly.restyle(chart, { opacity: getOpacity() }, [...curves.keys()]));
  }
}

function drawDifferences(parent, leaderboard) {
  const rows = leaderboard.rows.filter((row) => row.difference).slice(0, maxVisibleEntries);
  const traces = rows.map((row) =>
    makeTrace(row.name, [row.difference[0]], [escapeLabel(row.name)], {
      mode: "markers",
      marker: getMarker(row.name),
      error_x: makeErrorBars([row.difference]),
    }),
  );
  const { range, note } = makeZoomedAxis(rows, "difference", [0]);
  const x = { title: "difference in reward", zeroline: true, rangemode: "tozero", range };
  const layout = { subtitle: `Paired by seed, with 95% intervals.<br>${note}`, showlegend: false };
  drawChart(parent, `Reward difference from ${leaderboard.baseline}`, traces, x, { type: "category", autorange: "reversed" }, layout);
}

// plotly.js would label 0.002 as "2", or as "2000µ".
function makeLogAxis(title, values) {
  const range = [Math.log10(Math.min(...values)) - 0.25, Math.log10(Math.max(...values)) + 0.25];
  const mantissas = range[1] - range[0] > 3.5 ? [1] : [1, 2, 5];
  const tickvals = [];
  for (let exponent = Math.floor(range[0]); exponent <= range[1]; exponent++) {
    tickvals.push(...mantissas.map((mantissa) => mantissa * 10 ** exponent));
  }
  const ticktext = tickvals.map((value) => value.toLocaleString("en-US", { maximumSignificantDigits: 1 }));
  return { title, type: "log", range, tickvals, ticktext, hoverformat: ".3~r" };
}

function drawCost(parent, leaderboard) {
  const rows = leaderboard.rows.filter((row) => row.cpu > 0);
  if (rows.length === 0) return;
  const traces = rows.map((row) =>
    makeTrace(row.name, [row.cpu], [row.reward[0]], {
      mode: "markers",
      marker: getMarker(row.name),
      error_y: makeErrorBars([row.reward]),
      text: Object.entries(row.settings).map((setting) => escapeLabel(setting.join(" = "))).join("<br>"),
    }),
  );
  const x = makeLogAxis("CPU seconds per run (log scale)", rows.map((row) => row.cpu));
  const { range, note } = makeZoomedAxis(rows, "reward");
  drawChart(parent, "Reward against cost", traces, x, { title: "reward", range }, { subtitle: note });
}

function drawFailures(parent, leaderboard) {
  const rows = leaderboard.rows.slice(0, maxVisibleEntries);
  const causes = [...new Set(rows.flatMap((row) => Object.keys(row.failures)))].sort();
  const traces = causes.map((cause) => ({
    type: "bar",
    orientation: "h",
    name: escapeLabel(cause),
    y: rows.map((row) => escapeLabel(row.name)),
    x: rows.map((row) => row.failures[cause] ?? 0),
  }));
  const x = { title: "share of test dialogues", tickformat: ".0%" };
  drawChart(parent, "Failures by cause", traces, x, { type: "category", autorange: "reversed" }, { barmode: "stack" });
}

function drawImprovementProbabilities(parent, leaderboard) {
  const rows = leaderboard.rows.filter((row) => row.beats);
  if (rows.every((row) => row.beats.every((probability) => probability === null))) return;
  const names = rows.map((row) => escapeLabel(row.name));
  const trace = {
    type: "heatmap",
    x: names,
    y: names,
    z: rows.map((row) => row.beats),
    zmin: 0,
    zmax: 1,
    colorscale: [[0, "#e8a070"], [0.5, "#f4f4f4"], [1, "#6fb1dc"]],
    texttemplate: "%{z:.2f}",
    showscale: false,
  };
  const axis = { type: "category", showgrid: false };
  const title = "Probability that a run of the row beats a run of the column";
  drawChart(parent, title, [trace], axis, { ...axis, autorange: "reversed" }, { showlegend: false });
}

// A chart for each domain and budget that was run at several error rates.
function groupByErrorRateSweep() {
  const tasks = data.filter((leaderboard) => leaderboard.task);
  const groups = Map.groupBy(tasks, (leaderboard) => JSON.stringify([leaderboard.task.split("/")[0], leaderboard.experiment]));
  return [...groups.values()].filter((leaderboards) => new Set(leaderboards.map((leaderboard) => leaderboard.errorRate)).size > 1);
}

function drawErrorRates(parent, leaderboards) {
  const points = leaderboards.flatMap((leaderboard) => leaderboard.rows.map((row) => ({ leaderboard, row })));
  const traces = [...Map.groupBy(points, (point) => point.row.name)].flatMap(([name, entryPoints], index) => {
    const byRate = [...Map.groupBy(entryPoints, (point) => point.leaderboard.errorRate)].sort(([a], [b]) => a - b);
    const means = byRate.map(([, atRate]) => computeMean(atRate.map((point) => point.row.success[0])));
    const estimates = entryPoints.map((point) => point.row.success);
    return [
      makeTrace(name, byRate.map(([rate]) => rate), means, getVisibility(index)),
      makeTrace(name, entryPoints.map((point) => point.leaderboard.errorRate), estimates.map(([value]) => value), {
        ...getVisibility(index),
        mode: "markers",
        error_y: makeErrorBars(estimates),
        text: entryPoints.map((point) => escapeLabel(`${point.leaderboard.task} ${point.leaderboard.changedOptions}`)),
        showlegend: false,
      }),
    ];
  });
  const title = `${leaderboards[0].task.split("/")[0]}, training dialogues: ${leaderboards[0].experiment.budget}`;
  drawChart(parent, title, traces, { title: "semantic error rate", tickformat: ".0%" }, successAxis);
}

for (const leaderboard of data) leaderboard.rows.forEach((row) => getColour(row.name));
for (const heading of document.querySelectorAll("th")) heading.addEventListener("click", () => sortBy(heading));

const sections = [...document.querySelectorAll("section")];
const firstTask = data.findIndex((leaderboard) => leaderboard.task);
sections.forEach((section, index) => {
  const details = section.querySelector(".drawn");
  const charts = details.querySelector(".charts");
  // When first opened, so that a page of many tables loads quickly.
  const drawOnce = () => {
    if (!details.open || charts.childElementCount > 0) return;
    for (const drawOne of [drawCurves, drawDifferences, drawImprovementProbabilities, drawCost, drawFailures]) drawOne(charts, data[index]);
  };
  details.addEventListener("toggle", drawOnce);
  details.open = index === 0 || index === firstTask;
  drawOnce();
});

const groups = groupByErrorRateSweep();
if (groups.length > 0) {
  const section = document.createElement("section");
  sections[firstTask].before(section);
  appendElement(section, "h2", { textContent: "Success against error rate" });
  appendElement(section, "p", { textContent: "A point for each task, with its 95% interval, and a solid line through the mean at each rate." });
  const charts = appendElement(section, "div", { className: "charts" });
  for (const leaderboards of groups) drawErrorRates(charts, leaderboards);
}
