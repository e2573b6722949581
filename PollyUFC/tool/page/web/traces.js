// A run: its phases and caps over time, and each region's time beside the prediction.

const TIMELINE_LANES = 12;

// Both charts give their left axis one width, so that their times line up.
const alignedAxis = (more) => ({
  afterFit: (scale) => (scale.width = Math.min(190, scale.chart.width / 3)), ...more,
});

function timeAxis(trace, text) {
  return axis(text, (seconds) => quantity(seconds, "s"), {
    min: 0, max: trace.seconds, afterFit: (scale) => (scale.paddingRight = 24),
  });
}

function laneName(region) {
  const name = region.function.length > 22 ? `${region.function.slice(0, 21)}\u2026` : region.function;
  return name + (region.line ? `:${region.line}` : "");
}

// A lane for each of the longest-running regions, and one for all the others.
function plotPhases(host, trace) {
  const named = [...trace.regions].sort((a, b) => b.seconds - a.seconds).slice(0, TIMELINE_LANES);
  named.sort((a, b) => trace.regions.indexOf(a) - trace.regions.indexOf(b));
  const names = [...named.map(laneName), ...(trace.regions.length > named.length ? ["others"] : [])];
  const bars = trace.spans.map((span) => {
    const region = trace.regions[span.region];
    const lane = named.includes(region) ? named.indexOf(region) : named.length;
    return { x: [span.start, span.start + span.seconds], y: `${lane}`, span, region };
  });
  const datasets = [...groupBy(bars, (bar) => bar.span.bound)].map(([bound, ofBound]) => ({
    label: bound ? `${bound}-bound` : "", data: ofBound, backgroundColor: boundColour(bound),
    grouped: false, minBarLength: 1, maxBarThickness: 16,
  }));
  const label = ({ raw: { span, region } }) =>
    `${laneName(region)}: ${quantity(span.seconds, "s")}, asks for ${gigahertz(span.cap_khz)}` +
    (span.reason ? `, but gets ${gigahertz(span.applied_khz)}: ${span.reason}` : "");
  const lanes = { grid: { display: false }, ticks: { autoSkip: false, callback: (lane) => names[lane] } };
  host.style.height = `${70 + 24 * names.length}px`;
  return plot(host, "Regions over time", {
    type: "bar",
    data: { labels: names.map((_, lane) => `${lane}`), datasets },
    options: {
      indexAxis: "y",
      scales: { x: timeAxis(trace, ""), y: alignedAxis(lanes) },
      plugins: { legend: { position: "top", align: "end" }, tooltip: tooltip(label) },
    },
  });
}

function plotCaps(host, trace) {
  const series = (name, tint, style) => {
    const steps = trace.caps.map((cap) => ({ x: cap.start, y: cap[name] > 0 ? cap[name] : null }));
    steps.push({ x: trace.seconds, y: steps.at(-1).y });
    return lineSeries(name, steps, colour(tint), { stepped: true, ...style });
  };
  const datasets = [series("applied", trace.simulated ? "simulated" : "measured"),
                    series("requested", "ink", { borderDash: [4, 4], borderWidth: 1 })];
  const label = ({ dataset, raw }) => `${dataset.label} at ${quantity(raw.x, "s")}: ${gigahertz(raw.y)}`;
  host.style.height = "180px";
  return plot(host, "Caps over time", {
    type: "scatter",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: { x: timeAxis(trace, "Time"), y: alignedAxis(axis("", gigahertz, { grace: "10%" })) },
      plugins: { legend: { position: "top", align: "end" }, tooltip: tooltip(label) },
    },
  });
}

// Dragging across either chart zooms both; a double click shows the whole run again.
function linkZoom(charts, wholeSeconds) {
  const zoom = (min, max) => charts.forEach((chart) => {
    Object.assign(chart.options.scales.x, { min, max });
    chart.update();
  });
  for (const chart of charts) {
    let from = null;
    chart.canvas.onmousedown = (event) => (from = event.offsetX);
    chart.canvas.onmouseup = (event) => {
      const [start, end] = extent([from, event.offsetX].map((x) => chart.scales.x.getValueForPixel(x)));
      if (from !== null && Math.abs(event.offsetX - from) > 8) zoom(Math.max(0, start), end);
      from = null;
    };
    chart.canvas.ondblclick = () => zoom(0, wholeSeconds);
  }
}

const RUN_COLUMNS = [
  ...PLACE_COLUMNS,
  numberColumn("Calls", (region) => region.calls, count),
  numberColumn("Lowest cap", (region) => region.cap_khz, gigahertz),
  quantityColumn("Predicted", (region) => region.predicted_seconds, "s"),
  quantityColumn("Measured", (region) => region.seconds, "s"),
  numberColumn("Measured / predicted", (region) => region.seconds / region.predicted_seconds, times),
];

function traceNote(trace) {
  return [
    baseName(trace.path),
    trace.machine && `profile ${trace.machine}`,
    trace.backend && `back end ${trace.backend}`,
    trace.reason && `not capped: ${trace.reason}`,
    trace.span_count > trace.spans.length &&
      `the longest ${count(trace.spans.length)} of ${count(trace.span_count)} visits are drawn`,
    trace.cap_count > trace.caps.length &&
      `the longest ${count(trace.caps.length)} of ${count(trace.cap_count)} caps are drawn`,
    "drag to zoom, double-click to go back",
  ].filter(Boolean).join(" \u00b7 ");
}

function showTrace(host, trace) {
  const [phases, caps] = [element("div.plot"), element("div.plot")];
  const capSource = trace.simulated ? "simulated" : "measured";
  host.replaceChildren(
    element("div.card",
      title("h3", "Phases over time", "measured"), element("p.note", traceNote(trace)),
      trace.spans.length ? phases : element("p.notice", "No region ran."),
      trace.caps.length ? element("div", title("h3", "Uncore cap", capSource), caps) : null),
    tableCard(title("h3", "Time of all calls", "predicted", "measured"), RUN_COLUMNS, trace.regions,
              { sortBy: "Measured" }));
  const charts = [trace.spans.length && plotPhases(phases, trace), trace.caps.length && plotCaps(caps, trace)];
  linkZoom(charts.filter(Boolean), trace.seconds);
}
