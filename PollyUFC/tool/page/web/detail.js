// One region in full: why it got its cap, its curves and its misses.

// The details are one line of JSON for each region, parsed only when it is selected.
let detailLines = null;
function detailsOf(region) {
  detailLines ??= byId("details").textContent.split("\n");
  return JSON.parse(detailLines[region.index]);
}

const LIMIT_WORDS = new Map([
  ["core", "the core"], ["dram-bandwidth", "DRAM's bandwidth"], ["dram-latency", "DRAM's latency"],
]);

// What speaks against the next frequency below the chosen one.
function stepBelowNote(region, curve, slowdownPercent, goal) {
  if (!curve.length) return "";
  const lower = curve.filter((point) => point.uncore_khz < region.cap_khz);
  if (!lower.length) return " The uncore goes no lower.";
  const next = lower.reduce((a, b) => (b.uncore_khz > a.uncore_khz ? b : a));
  const ratio = next.seconds / region.seconds;
  return ratio > 1 + slowdownPercent / 100
    ? ` At ${gigahertz(next.uncore_khz)} the time would be ${change(ratio)}, past the limit of ${slowdownPercent}%.`
    : ` No lower frequency is better for ${goal}.`;
}

function reasonFor(region, details, curve) {
  if (details.needs?.length) {
    return `The cap is chosen when the program runs, from ${details.needs.join(", ")}. ` +
      "Give -mllvm -pollyufc-params=NAME=VALUE to see figures here.";
  }
  const { machine, objective, max_slowdown_percent: slowdown } = data.settings[region.setting];
  const limit = region.limit ? `Limited by ${LIMIT_WORDS.get(region.limit) ?? region.limit}. ` : "";
  if (details.instrumented === false) return `${limit}It is too short to ask for a cap.`;
  if (machine?.uncalibrated) return `${limit}It runs without a cap, as the machine has no profile.`;
  const goal = objective === "edp" ? "EDP" : objective ?? "the objective";
  const below = stepBelowNote(region, curve, slowdown, goal);
  if (!region.capped) return `${limit}It runs without a cap.${below}`;
  return `${limit}A cap of ${gigahertz(region.cap_khz)} is best for ${goal}: ` +
    `time ${change(region.capped_seconds / region.seconds)}, ` +
    `energy ${change(region.capped_joules / region.joules)}.${below}`;
}

function factsOf(region, details) {
  const sizes = Object.entries(details.sizes ?? {}).map(([name, size]) => `${name}=${size ?? "?"}`);
  return facts([
    ["Work", quantity(region.flops, "flop")],
    ["DRAM traffic", quantity(region.dram_bytes, "B")],
    ["Time, uncapped", quantity(region.seconds, "s")],
    ["Energy, uncapped", quantity(region.joules, "J")],
    ["Flops per byte", `${digits(region.intensity)} (ridge ${digits(region.balance)})`],
    ["Sizes", sizes.join(" ")],
    ["Schedule", details.schedule?.chosen],
    ["Traffic model", [details.coarse && "coarse", details.upper_bound && "upper bound",
                       details.estimate && "estimate"].filter(Boolean).join(", ")],
  ].filter(([, text]) => text && !text.startsWith(UNKNOWN)));
}

function runNote({ run }) {
  if (!run) return null;
  return element("p.reason", `In a run, the mean of ${plural(run.calls, "call")} was `,
    element("b", quantity(run.seconds / run.calls, "s")), " ", badge("measured"), " against ",
    element("b", quantity(run.predicted_seconds / run.calls, "s")), " ", badge("predicted"),
    " for that run's sizes and machine.");
}

function candidatesNote({ schedule }) {
  const candidates = (schedule?.candidates ?? []).map(({ name, seconds }) => `${name}: ${quantity(seconds, "s")}`);
  if (candidates.length < 2) return null;
  return element("details.note", element("summary", `${candidates.length} schedules were compared`),
    ...candidates.map((text) => element("div", text)));
}

function plotMisses(host, caches) {
  const kinds = { compulsory: "faint", capacity: "compute", conflict: "bad" };
  const datasets = Object.entries(kinds).map(([kind, tint]) => ({
    label: kind, data: caches.map((level) => level[kind]), backgroundColor: colour(tint),
    maxBarThickness: 36,
  }));
  const label = (item) => `${item.label} ${item.dataset.label}: ${quantity(item.raw)} lines`;
  const footer = ([item]) => `write-backs: ${quantity(caches[item.dataIndex].writebacks)}`;
  plot(host, "Misses by level and kind", {
    type: "bar",
    data: { labels: caches.map((_, level) => `L${level + 1}`), datasets },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: { x: { stacked: true, grid: { display: false } }, y: axis("", quantity, { stacked: true }) },
      plugins: {
        legend: { labels: { boxWidth: 6, padding: 6 } },
        tooltip: { callbacks: { title: () => "", label, footer } },
      },
    },
  });
}

function showDetail(host, region) {
  const details = detailsOf(region);
  const curve = (details.curve ?? []).filter((point) => point.uncore_khz > 0 && known(point.seconds));
  const caches = (details.caches ?? []).filter((level) => known(level.misses));
  const [curvePlot, missPlot] = [element("div.plot"), element("div.plot")];
  host.replaceChildren(element("div",
    title("h3", element("span.name", region.function), ...[region.bound, "predicted"].filter(Boolean)),
    element("p.note", place(region)),
    element("p.reason", reasonFor(region, details, curve)),
    runNote(region),
    factsOf(region, details),
    element("div.pair",
      curve.length ? element("div", element("h4", "Against no cap"), curvePlot) : null,
      caches.length ? element("div", element("h4", "Misses, in cache lines"), missPlot) : null),
    candidatesNote(details),
    details.excerpt ? element("div", element("h4", "Source"), element("pre", details.excerpt)) : null));
  if (curve.length) plotCurves(curvePlot, curveSeries(curve), region.capped && region.cap_khz, "cap");
  if (caches.length) plotMisses(missPlot, caches);
}
