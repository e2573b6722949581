// One region in full: why it got its cap, its curves and its misses.

// The details are one line of JSON for each region, parsed only when it is selected.
let detailLines = null;
function detailsOf(region) {
  if (!region) return {};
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
      "For figures, add a trace in which it ran, or give -mllvm -pollyufc-params=NAME=VALUE.";
  }
  const { machine, objective, max_slowdown_percent: slowdown } = data.settings[region.setting];
  const limit = region.limit ? `Limited by ${LIMIT_WORDS.get(region.limit) ?? region.limit}. ` : "";
  if (details.instrumented === false) return `${limit}It is too short to ask for a cap.`;
  if (machine?.uncalibrated) return `${limit}It runs without a cap, as the machine has no profile.`;
  const goal = goalName(objective);
  const below = stepBelowNote(region, curve, slowdown, goal);
  if (!region.capped) return `${limit}It runs without a cap.${below}`;
  return `${limit}A cap of ${gigahertz(region.cap_khz)} is best for ${goal}: ` +
    `time ${change(region.capped_seconds / region.seconds)}, ` +
    `energy ${change(region.capped_joules / region.joules)}.${below}`;
}

// The sizes that stand for samples of the data are packed figures, and mean nothing to a reader.
const sizesText = (sizes) => Object.entries(sizes ?? {}).filter(([name]) => !/^(length|share|locality)\d+$/.test(name))
  .map(([name, size]) => `${name}=${size ?? "?"}`).join(" ");

function factsOf(region, details) {
  return facts([
    ["Work", quantity(region.flops, "flop")],
    ["DRAM traffic", quantity(region.dram_bytes, "B")],
    ["Time, uncapped", quantity(region.seconds, "s")],
    ["Energy, uncapped", quantity(region.joules, "J")],
    ["Flops per byte", digits(region.intensity)],
    ["Ridge", digits(region.balance)],
    ["Schedule", details.schedule?.chosen],
    ["Traffic model", [details.coarse && "coarse", details.upper_bound && "upper bound",
                       details.estimate && "estimate"].filter(Boolean).join(", ")],
    ["Sizes", sizesText(region.run?.sizes ?? details.sizes)],
  ].filter(([, text]) => text && !text.startsWith(UNKNOWN)));
}

const CONFIDENCE_WORDS = new Map([
  ["none", "It has no curve of time against frequency yet, and so asks for no cap of its own."],
  ["assumed", "Its curve rests on assumed constants and is unconfirmed, so it spends only part of the slowdown limit."],
  ["model", "Its curve is the model's; the clock has not confirmed it."],
  ["measured", "The clock has confirmed, corrected or supplied its curve."],
]);

function runNotes(run, trace) {
  const cap = (khz) => element("b", capText(khz, trace.uncore_max_khz));
  const each = (total) => element("b", quantity(total / Math.max(1, run.count), "s"));
  const mark = run.source === "learned" && trace.left_out.find((other) => other.function === run.function && place(other) === place(run));
  return [
    element("p.reason", `The mean of ${plural(Math.max(1, run.count), "call")} was `, each(run.seconds), " ", badge("measured"),
      ...(known(run.predicted_seconds) ? [" against ", each(run.predicted_seconds), " ", badge("predicted")] : []),
      ". Its cap for most of that time: ", cap(capOf(run)), " ", badge(trace.cap_source),
      ...(run.reason ? ["; it asked for ", cap(run.cap_khz), `, but ${run.reason}`] : []), ". ",
      CONFIDENCE_WORDS.get(run.curve?.confidence)),
    mark ? element("p.reason", `No model fits it: ${mark.reason}.`, mark.advice && ` To change that, ${mark.advice}.`) : null,
  ];
}

// The clock's comparisons where it made any, and else only the time under each limit.
function frequenciesTable(run, trace) {
  const points = run.curve?.points?.length ? run.curve.points
    : Object.entries(run.seconds_by_applied_khz ?? {}).map(([khz, seconds]) => ({ khz: Number(khz), seconds }));
  if (points.length < 2) return null;
  const slowdown = (point) => (known(point.slowdown_percent + point.margin_percent) && point.khz !== trace.uncore_max_khz
    ? `${changeOf(point.slowdown_percent)} \u00b1${digits(point.margin_percent)} in ${plural(point.rounds, "comparison")}` : UNKNOWN);
  const width = points.some((point) => slowdown(point) !== UNKNOWN) ? 3 : 2;
  const line = (tag, ...cells) => element("tr", ...cells.slice(0, width).map((cell) => element(`${tag}.number`, cell)));
  return element("div.frequencies", title("h4", "Time at each frequency", trace.cap_source),
    element("table", line("th", "Cap", "Time", "Against no cap"), ...[...points].sort((a, b) => b.khz - a.khz)
      .map((point) => line("td", capText(point.khz, trace.uncore_max_khz), quantity(point.seconds, "s"), slowdown(point)))));
}

// What the compiler decided counts for a run only where it knew the sizes.
function compiledNote({ run, compiled }, details, curve, trace) {
  if (!compiled || (run && details.needs?.length)) return null;
  const sizes = sizesText(details.sizes);
  const lead = run ? `As compiled${sizes && ` for ${sizes}`}, alone and from cold caches: ` : trace ? "It did not run. " : "";
  return element("p.reason", lead, ...explained(reasonFor(compiled, details, curve)));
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

function showDetail(host, region, trace) {
  const { run, compiled } = region;
  const details = detailsOf(compiled);
  const curve = (details.curve ?? []).filter((point) => point.uncore_khz > 0 && known(point.seconds));
  const caches = (details.caches ?? []).filter((level) => known(level.misses));
  const excerpt = details.excerpt ?? run?.excerpt;
  const [curvePlot, missPlot] = [element("div.plot"), element("div.plot")];
  host.replaceChildren(element("div",
    title("h3", element("span.name", region.function), ...[region.bound].filter(Boolean)),
    element("p.note", place(region)),
    ...(run ? runNotes(run, trace) : []),
    run && frequenciesTable(run, trace),
    known(region.flops) ? title("h4", run ? "One call, at the sizes that ran" : "One execution", "predicted") : null,
    factsOf(region, details),
    compiledNote(region, details, curve, trace),
    element("div.pair",
      curve.length ? element("div", element("h4", "Against no cap"), curvePlot) : null,
      caches.length ? element("div", element("h4", "Misses, in cache lines"), missPlot) : null),
    candidatesNote(details),
    excerpt ? element("div", element("h4", "Source"), element("pre", excerpt)) : null));
  if (curve.length) plotCurves(curvePlot, curveSeries(curve), compiled.capped ? [[compiled.cap_khz, "cap"]] : []);
  if (caches.length) plotMisses(missPlot, caches);
}
