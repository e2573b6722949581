// A run's regions and caps over time.

const TIMELINE_LANES = 10;

// Both charts give their left axis one width, so that their times line up.
const alignedAxis = (more) => ({
  afterFit: (scale) => (scale.width = Math.min(190, scale.chart.width / 3)), ...more,
});

// A tick has the digits that tell it from the next, however far the reader has zoomed.
function timeAxis(trace) {
  const made = axis("", null, { min: 0, max: trace.seconds, afterFit: (scale) => (scale.paddingRight = 24) });
  made.ticks.includeBounds = false;
  made.ticks.callback = function (seconds) {
    return quantity(seconds, "s", Math.min(12, 3 + Math.floor(Math.log10(this.max / (this.max - this.min)))));
  };
  return made;
}

function laneName(region) {
  const name = region.function.length > 22 ? `${region.function.slice(0, 21)}\u2026` : region.function;
  return name + (region.line ? `:${region.line}` : "");
}

const isMerged = (span) => span.count > 1;

function spanLines(span, trace) {
  const figures = (calls) => `${quantity(span.seconds / calls, "s")} measured, ` +
    (known(span.predicted_seconds) ? `${quantity(span.predicted_seconds / calls, "s")} predicted` : "no prediction");
  const cap = (khz) => capText(khz, trace.uncore_max_khz);
  return [
    laneName(trace.regions[span.region]),
    ...(isMerged(span) ? [`${count(span.count)} calls, drawn end to end: ${figures(1)}`, `Each: ${figures(span.count)}`]
      : [`${span.count === 0 ? "Part of a call" : "One call"}: ${figures(1)}`]),
    span.reason ? `Cap: ${cap(span.applied_khz)}; asked for ${cap(span.cap_khz)}, but ${span.reason}` : `Cap: ${cap(capOf(span))}`,
  ];
}

// A lane for each of the longest-running regions, and one for all the others.
function plotPhases(host, trace) {
  const names = trace.regions.slice(0, TIMELINE_LANES).map(laneName);
  if (trace.regions.length > TIMELINE_LANES) names.push("others");
  const bars = trace.spans.map((span) =>
    ({ x: [span.start, span.start + span.seconds], y: `${Math.min(span.region, TIMELINE_LANES)}`, span }));
  const kindOf = ({ span }) => (["compute", "bandwidth"].includes(span.bound) ? span.bound
    : trace.regions[span.region].source === "learned" ? "learned" : "faint");
  const words = { compute: "compute-bound", bandwidth: "bandwidth-bound", learned: "learned", faint: "no estimate" };
  const style = { grouped: false, minBarLength: 1, maxBarThickness: 14 };
  const datasets = [...groupBy(bars, (bar) => `${kindOf(bar)} ${isMerged(bar.span)}`).values()].map((like) =>
    ({ data: like, ...style, backgroundColor: (isMerged(like[0].span) ? hatching : colour)(kindOf(like[0])) }));
  const kinds = [...new Set(bars.map(kindOf))];
  const generateLabels = () => [
    ...kinds.map((kind) => ({ text: words[kind], fillStyle: colour(kind)() })),
    ...(trace.spans.some(isMerged) ? [{ text: "many calls, merged", fillStyle: hatching("faint")() }] : []),
  ].map((item) => ({ ...item, lineWidth: 0, fontColor: colour("faint")() }));
  const lanes = { grid: { display: false }, ticks: { autoSkip: false, callback: (lane) => names[lane] } };
  host.style.height = `${64 + 20 * names.length}px`;
  return plot(host, "Regions over time", {
    type: "bar",
    data: { labels: names.map((_, lane) => `${lane}`), datasets },
    options: {
      indexAxis: "y",
      interaction: { mode: "nearest" },
      scales: { x: timeAxis(trace), y: alignedAxis(lanes) },
      plugins: {
        legend: { position: "top", align: "end", onClick: null, labels: { generateLabels, boxHeight: 8 } },
        tooltip: tooltip(({ raw }) => spanLines(raw.span, trace), { displayColors: false }),
      },
    },
  });
}

// The steps of one series, with a point at each end of the time that is shown.
function capSteps(trace, name, from, to) {
  const before = trace.caps.findLast((cap) => cap.start <= from);
  const steps = [{ x: from, y: before ? before[name] : trace.uncore_max_khz },
    ...trace.caps.filter((cap) => cap.start > from && cap.start < to).map((cap) => ({ x: cap.start, y: cap[name] }))];
  return [...steps, { x: to, y: steps.at(-1).y }].map(({ x, y }) => ({ x, y: y > 0 ? y : null }));
}

// The axis has the uncore's whole range, so a cap is at one height however far the reader zooms.
function plotCaps(host, trace) {
  const series = (label, name, tint, style) =>
    lineSeries(label, capSteps(trace, name, 0, trace.seconds), colour(tint), { name, stepped: true, ...style });
  const datasets = [series("in force", "applied", trace.cap_source),
                    series("asked for", "requested", "ink", { borderDash: [4, 4], borderWidth: 1 })];
  const levels = [trace.uncore_min_khz, trace.uncore_max_khz, ...trace.caps.flatMap((cap) => [cap.applied, cap.requested])];
  const [low, high] = extent(levels.filter((khz) => khz > 0));
  const show = (khz) => capText(khz, trace.uncore_max_khz);
  const afterBuildTicks = (scale) => {
    scale.ticks = [...new Set([low, Math.round((low + high) / 2e5) * 1e5, high])].map((value) => ({ value }));
  };
  const label = ({ dataset, raw }) => `${capital(dataset.label)} from ${quantity(raw.x, "s")}: ${show(raw.y)}`;
  host.style.height = "150px";
  return plot(host, "Caps over time", {
    type: "scatter",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: { x: timeAxis(trace), y: alignedAxis(axis("", show, { min: low - 1e5, max: high + 1e5, afterBuildTicks })) },
      plugins: { legend: { position: "top", align: "end" }, tooltip: tooltip(label) },
    },
  });
}

// Dragging across either chart zooms both. A double click, or `reset`, shows the whole run again.
function linkZoom(charts, trace, reset) {
  const zoom = (min, max) => charts.forEach((chart) => {
    Object.assign(chart.options.scales.x, { min, max });
    for (const series of chart.data.datasets.filter(({ name }) => name)) series.data = capSteps(trace, series.name, min, max);
    reset.disabled = min === 0 && max === trace.seconds;
    chart.update();
  });
  reset.onclick = () => zoom(0, trace.seconds);
  for (const chart of charts) {
    const band = chart.canvas.parentNode.appendChild(element("div.band"));
    const inside = (x) => Math.max(chart.chartArea.left, Math.min(chart.chartArea.right, x));
    let from = null;
    const stretch = (event) => extent([from, event.offsetX].map(inside));
    chart.canvas.onpointerdown = (event) => {
      from = event.offsetX;
      chart.canvas.setPointerCapture(event.pointerId);
    };
    chart.canvas.onpointermove = (event) => {
      const [left, right] = from === null ? [0, 0] : stretch(event);
      Object.assign(band.style, { left: `${left}px`, width: `${right - left}px` });
    };
    chart.canvas.onpointerup = (event) => {
      const [left, right] = from === null ? [0, 0] : stretch(event);
      if (right - left > 8) zoom(...[left, right].map((x) => chart.scales.x.getValueForPixel(x)));
      from = null;
      band.style.width = 0;
    };
    chart.canvas.ondblclick = reset.onclick;
  }
}

function timelineNote(trace) {
  return [
    "Drag to zoom.",
    trace.span_count > trace.spans.length &&
      `The longest ${count(trace.spans.length)} of ${count(trace.span_count)} visits are drawn.`,
    trace.cap_count > trace.caps.length &&
      `The longest ${count(trace.caps.length)} of ${count(trace.cap_count)} caps are drawn.`,
    !trace.shares && "This trace does not tell of the time before its first region and after its last.",
  ].filter(Boolean).join(" ");
}

function showTimeline(host, trace) {
  if (!trace.spans.length || !(trace.seconds > 0)) return host.replaceChildren();
  const [phases, caps] = [element("div.plot.phases"), element("div.plot.caps")];
  const reset = Object.assign(element("button", "Whole run"), { disabled: true });
  const hasCaps = trace.caps.some((cap) => cap.applied > 0);
  host.replaceChildren(element("div.card",
    element("div.toolbar", title("h3", "Regions over time", "measured"), element("span.note", timelineNote(trace)), reset),
    phases, hasCaps ? element("div", title("h3", "Uncore cap", trace.cap_source), caps) : null));
  linkZoom([plotPhases(phases, trace), hasCaps && plotCaps(caps, trace)].filter(Boolean), trace, reset);
}
