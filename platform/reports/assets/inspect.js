// `data` has a run's curves and, if its encoder trains, the latent of each turn of some validation dialogues.
"use strict";

const dialogues = { title: "training dialogues" };
const priorLine = { mode: "lines", name: "prior", legendgroup: "prior", line: { color: "#1d2430", dash: "dash" } };
const sampleUnitInterval = (count, evaluate) => Array.from({ length: count + 1 }, (_, step) => evaluate(step / count));
const dot = (a, b) => a.reduce((sum, value, index) => sum + value * b[index], 0);

function appendSection(title, text) {
  appendElement(document.body, "h2", { textContent: title });
  appendElement(document.body, "p", { textContent: text });
  return appendElement(document.body, "div", { className: "charts" });
}

function makeCurveTrace(name, points, key) {
  const selected = points.filter((point) => key in point);
  return makeTrace(name, selected.map((point) => point.dialogues), selected.map((point) => point[key]), { mode: "lines+markers" });
}

function drawLearning() {
  const kinds = ["training", "validation"].filter((kind) => data.curves[kind].length > 0);
  const text = "The policy explores in training dialogues, and not in the validation dialogues that --eval-every adds.";
  const charts = appendSection("Learning", kinds.length > 0 ? text : "This run did not train.");
  for (const [key, axis] of [["success", { tickformat: ".0%" }], ["reward", {}]]) {
    drawChart(charts, `Mean ${key}`, kinds.map((kind) => makeCurveTrace(kind, data.curves[kind], key)), dialogues, { title: key, ...axis });
  }
}

function drawMetrics(title, points, axis = dialogues) {
  const keys = [...new Set(points.flatMap(Object.keys))].filter((key) => key !== "dialogues");
  if (keys.length === 0) return;
  const charts = appendSection(title, "As the plugin reported them at its updates.");
  for (const key of keys) drawChart(charts, key, [makeCurveTrace(key, points, key)], axis, {}, { showlegend: false });
}

// The two directions of most variance, by power iteration.
function computePrincipalAxes(centred) {
  const axes = [];
  for (const start of [1, 2]) {
    let axis = centred[0].map((_, index) => Math.sin(start * (index + 1)));
    for (let round = 0; round < 50; round++) {
      const projections = centred.map((point) => dot(point, axis));
      axis = axis.map((_, index) => centred.reduce((sum, point, row) => sum + point[index] * projections[row], 0));
      for (const other of axes) {
        const shared = dot(axis, other);
        axis = axis.map((value, index) => value - shared * other[index]);
      }
      const length = Math.hypot(...axis) || 1;
      axis = axis.map((value) => value / length);
    }
    axes.push(axis);
  }
  return axes;
}

function drawLatent({ points, actions, priorVariance }) {
  const columns = points[0].map((_, index) => points.map((point) => point[index]));
  const means = columns.map(computeMean);
  const variances = columns.map((column, index) => computeMean(column.map((value) => (value - means[index]) ** 2)));
  const deviation = Math.sqrt(priorVariance);
  const prior = (...traces) =>
    priorVariance ? traces.map((trace, index) => ({ ...priorLine, ...trace, showlegend: index === 0 })) : [];
  const charts = appendSection(
    "Latent space",
    `The ${columns.length} features that the policy got at ${points.length} turns of validation dialogues. ` +
      `Their mean is ${computeMean(means).toFixed(2)}, and their mean variance ${computeMean(variances).toFixed(2)}. ` +
      (priorVariance
        ? `The prior is N(0, ${priorVariance}). It applies to samples, which add the encoder's own noise to these means.`
        : "This encoder has no prior."),
  );

  const xs = sampleUnitInterval(100, (share) => (8 * share - 4) * deviation);
  const density = xs.map((x) => Math.exp((-x * x) / (2 * priorVariance)) / Math.sqrt(2 * Math.PI * priorVariance));
  const histogram = { type: "histogram", name: "latent", x: points.flat(), histnorm: "probability density", nbinsx: 80 };
  drawChart(charts, "All entries", [histogram, ...prior({ x: xs, y: density })], { title: "value" }, { title: "density" });

  const entries = means.map((_, index) => index);
  const spread = { name: "latent", mode: "markers", x: entries, y: means, error_y: { array: variances.map(Math.sqrt), thickness: 1 } };
  const level = (y) => ({ x: [0, entries.length - 1], y: [y, y] });
  const levels = prior(level(deviation), level(-deviation));
  drawChart(charts, "Each entry's mean and standard deviation", [spread, ...levels], { title: "entry" }, { title: "value" });

  const axes = computePrincipalAxes(points.map((point) => point.map((value, index) => value - means[index])));
  const byAction = [...Map.groupBy(points, (_, turn) => actions[turn].split("_")[0])].sort(([a], [b]) => a.localeCompare(b));
  colourIndexes.clear();
  const clouds = byAction.map(([action, selected]) => {
    const [x, y] = axes.map((axis) => selected.map((point) => dot(point, axis)));
    return makeTrace(action, x, y, { mode: "markers", marker: { color: getColour(action), size: 5, opacity: 0.6 } });
  });
  const circle = (radius) => ({
    x: sampleUnitInterval(60, (share) => radius * Math.cos(2 * Math.PI * share)),
    y: sampleUnitInterval(60, (share) => radius * Math.sin(2 * Math.PI * share)),
  });
  const title = "Turns by the action taken" + (priorVariance ? " (circles: 1 and 2 deviations)" : "");
  const traces = [...clouds, ...prior(circle(deviation), circle(2 * deviation))];
  drawChart(charts, title, traces, { title: "first principal axis" }, { title: "second principal axis", scaleanchor: "x" });
}

drawLearning();
drawMetrics("Encoder losses", data.curves.encoder);
if (data.latent) drawLatent(data.latent);
else appendSection("Latent space", "This encoder does not train, so it has none.");
const pretraining = (data.curves.pretraining ?? []).map((point, index) => ({ ...point, dialogues: index + 1 }));
drawMetrics("Pretraining", pretraining, { title: "point" });
drawMetrics("Policy", data.curves.policy);
