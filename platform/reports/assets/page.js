// What the report and the inspect page share.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);

const palette = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6b4c9a", "#555555", "#8c564b", "#9aa800"];
const colourIndexes = new Map();

// A name keeps its colour in every chart.
function getColour(name) {
  if (!colourIndexes.has(name)) colourIndexes.set(name, colourIndexes.size);
  return palette[colourIndexes.get(name) % palette.length];
}

// Their number is coprime with the palette's, so names that share a colour differ in symbol.
const symbols = ["circle", "square", "diamond", "triangle-up", "triangle-down", "cross", "x", "star", "hourglass"];

function getMarker(name) {
  const color = getColour(name);
  return { color, symbol: symbols[colourIndexes.get(name) % symbols.length], size: 10 };
}

// plotly.js reads tags in its labels.
const escapeLabel = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const computeMean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

function appendElement(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function makeTrace(name, x, y, overrides = {}) {
  const color = getColour(name);
  return { name: escapeLabel(name), legendgroup: name, x, y, mode: "lines", line: { color }, marker: { color }, ...overrides };
}

// `x` and `y` are plotly.js's axes, with a plain `title`. Returns the chart's element, or nothing without traces.
function drawChart(parent, title, traces, x, y, { subtitle, isLarge, ...overrides } = {}) {
  if (traces.length === 0) return;
  const makeAxis = (options) => ({ automargin: true, zeroline: false, ...options, title: { text: options.title } });
  const layout = {
    title: { text: escapeLabel(title), x: 0.02, y: 1, yanchor: "top", pad: { t: 20 }, font: { size: 15 }, subtitle: { text: subtitle } },
    xaxis: makeAxis(x),
    yaxis: makeAxis(y),
    margin: { t: subtitle ? 85 : 50, r: 30, b: 50, l: 60 },
    modebar: { orientation: "v" },
    showlegend: true,
    legend: { tracegroupgap: 2 },
    ...overrides,
  };
  const config = { displaylogo: false, responsive: true, modeBarButtons: [["toImage", "autoScale2d", "resetScale2d"]] };
  const chart = appendElement(parent, "div", { className: isLarge ? "chart large" : "chart" });
  Plotly.newPlot(chart, traces, layout, config);
  return chart;
}
