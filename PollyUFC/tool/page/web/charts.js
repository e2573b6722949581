// What the charts share: colours, axes, and their life on the page.

// A colour is a function, called whenever a chart is drawn, so that it follows the theme.
const palette = new Map();
function themed(key, make) {
  if (!palette.has(key)) palette.set(key, make());
  return palette.get(key);
}
const colour = (name) => () =>
  themed(name, () => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim());

const hatching = (name) => () => themed(`${name} hatched`, () => {
  const pen = Object.assign(element("canvas"), { width: 3, height: 1 }).getContext("2d");
  pen.fillStyle = colour(name)();
  pen.fillRect(0, 0, 1, 1);
  pen.globalAlpha = 0.45;
  pen.fillRect(1, 0, 2, 1);
  return pen.createPattern(pen.canvas, "repeat");
});

function seriesColour(index) {
  const names = ["compute", "bandwidth", "measured", "predicted", "bad", "simulated", "faint"];
  return index < names.length ? colour(names[index])() : `hsl(${(index * 137) % 360}, 55%, 55%)`;
}

function chartsSetUp() {
  if (!window.Chart) return;
  const defaults = Chart.defaults;
  Object.assign(defaults, { animation: false, maintainAspectRatio: false, locale: "en-US" });
  Object.assign(defaults, { color: colour("faint"), borderColor: colour("rule") });
  Object.assign(defaults.font, { family: getComputedStyle(document.body).fontFamily, size: 11 });
  Object.assign(defaults.plugins.legend, { position: "bottom" });
  Object.assign(defaults.plugins.legend.labels, {
    boxWidth: 14, boxHeight: 4, padding: 8, filter: (item) => Boolean(item.text),
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
    palette.clear();
    Object.values(Chart.instances).forEach((chart) => chart.update());
  });
}

// Draws a chart into `host`, which must be on the page, and frees those that have left it.
function plot(host, description, config) {
  if (!window.Chart) {
    host.replaceChildren(element("p.notice", "This pollyufc was built without Chart.js."));
    return null;
  }
  const canvas = element("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", description);
  host.replaceChildren(canvas);
  Object.values(Chart.instances).filter((old) => !old.canvas.isConnected).forEach((old) => old.destroy());
  // Chart.js would call a function for each point, and reads a getter once.
  for (const series of config.data.datasets) {
    for (const key of ["backgroundColor", "borderColor"])
      if (typeof series[key] === "function") Object.defineProperty(series, key, { get: series[key] });
  }
  return new Chart(canvas, config);
}

function axis(text, show, more = {}) {
  const ticks = { maxRotation: 0, maxTicksLimit: 8, callback: (value) => show(value) };
  return { type: "linear", title: { display: Boolean(text), text }, ticks, ...more };
}

// A logarithmic axis with a line at each power of ten, of which it holds at least two.
function logAxis(text, show, low, high) {
  const last = Math.floor(Math.log10(high));
  const first = Math.min(last - 1, Math.ceil(Math.log10(low)));
  const afterBuildTicks = (scale) => {
    scale.ticks = Array.from({ length: last - first + 1 }, (_, i) => ({ value: 10 ** (first + i) }));
  };
  return axis(text, show, { type: "logarithmic", min: Math.min(low, 10 ** first), max: high, afterBuildTicks });
}

// The least and the greatest of any number of values.
const extent = (values) =>
  values.reduce(([low, high], value) => [Math.min(low, value), Math.max(high, value)], [Infinity, -Infinity]);

const tooltip = (label, more = {}) => ({ callbacks: { title: () => "", label }, ...more });

const lineSeries = (label, data, tint, more = {}) => ({
  label, data, showLine: true, borderColor: tint, backgroundColor: tint, borderWidth: 2,
  pointRadius: 0, pointHitRadius: 0, ...more,
});

const pointSeries = (label, data, tint, more = {}) => ({
  label, data, backgroundColor: tint, borderColor: colour("card"), pointRadius: 5,
  pointHoverRadius: 7, ...more,
});

// A plugin that draws a named upright line for each [x, text].
function markers(marks) {
  return {
    id: "markers",
    afterDatasetsDraw({ ctx, chartArea, scales }) {
      ctx.save();
      ctx.strokeStyle = ctx.fillStyle = colour("ink")();
      ctx.setLineDash([3, 3]);
      ctx.font = `11px ${Chart.defaults.font.family}`;
      marks.forEach(([x, text], index) => {
        const at = scales.x.getPixelForValue(x);
        const onLeft = at > (chartArea.left + chartArea.right) / 2;
        ctx.beginPath();
        ctx.moveTo(at, chartArea.top);
        ctx.lineTo(at, chartArea.bottom);
        ctx.stroke();
        ctx.textAlign = onLeft ? "right" : "left";
        ctx.fillText(text, at + (onLeft ? -5 : 5), chartArea.top + 11 + 14 * index);
      });
      ctx.restore();
    },
  };
}

const CURVE_FIGURES = [
  { name: "time", unit: "s", tint: "compute", of: (point) => point.seconds },
  { name: "energy", unit: "J", tint: "measured", of: (point) => point.joules },
  { name: "EDP", unit: "J s", tint: "predicted", of: (point) => point.joules * point.seconds },
];

// Time, energy and their product against frequency, each over its value at the highest frequency.
function curveSeries(curve, style = {}) {
  const top = curve.reduce((a, b) => (b.uncore_khz > a.uncore_khz ? b : a));
  return CURVE_FIGURES.filter((figure) => figure.of(top) > 0).map((figure) => {
    const data = curve.filter((point) => known(figure.of(point))).map((point) => ({
      x: point.uncore_khz, y: figure.of(point) / figure.of(top),
      text: quantity(figure.of(point), figure.unit),
    }));
    return lineSeries(figure.name, data, colour(figure.tint), style);
  });
}

function plotCurves(host, datasets, marks) {
  const label = ({ dataset, raw }) =>
    `${dataset.label} at ${gigahertz(raw.x)}: ${raw.text} (${change(raw.y)})`;
  const frequency = axis("Uncore frequency (GHz)", (khz) => digits(khz / 1e6), { bounds: "data" });
  frequency.ticks.stepSize = 400000;
  plot(host, "Time, energy and EDP against uncore frequency", {
    type: "scatter",
    data: { datasets },
    plugins: [markers(marks)],
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: frequency,
        y: axis("", (ratio) => change(ratio).replace(".0%", "%"), { grace: "5%" }),
      },
      plugins: { tooltip: tooltip(label) },
    },
  });
}
