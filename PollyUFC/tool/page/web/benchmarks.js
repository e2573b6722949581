// A comparison of compilers: speed-ups with their intervals, and what each is made of.

function speedupText(speedup) {
  const interval = known(speedup?.low) ? ` (${speedup.low.toFixed(2)} to ${speedup.high?.toFixed(2)})` : "";
  return times(speedup?.value) + interval;
}

// A plugin that draws the confidence interval of each datum that has one, along `direction`.
function whiskers(direction) {
  return {
    id: "whiskers",
    afterDatasetsDraw(chart) {
      const { ctx, chartArea, scales } = chart;
      ctx.save();
      ctx.beginPath();
      ctx.rect(chartArea.left, chartArea.top, chartArea.width, chartArea.height);
      ctx.clip();
      ctx.strokeStyle = colour("ink")();
      ctx.beginPath();
      for (const meta of chart.getSortedVisibleDatasetMetas()) {
        chart.data.datasets[meta.index].data.forEach(({ speedup }, index) => {
          if (!(speedup.low > 0 && speedup.high > 0)) return;
          const { x, y } = meta.data[index];
          const ends = [speedup.low, speedup.high].map((end) => scales[direction].getPixelForValue(Math.log2(end)));
          const [from, to] = ends.map((end) => (direction === "x" ? [end, y] : [x, end]));
          ctx.moveTo(...from);
          ctx.lineTo(...to);
        });
      }
      ctx.stroke();
      ctx.restore();
    },
  };
}

// Bars hold the logarithm, so that twice as fast and twice as slow are equally long. The axis
// holds the whole interval of each of `items`.
function speedupAxis(baseline, items) {
  const ends = items.flatMap(({ speedup }) => [speedup.low, speedup.value, speedup.high]).filter((end) => end > 0);
  const [least, most] = extent([0, ...ends.map(Math.log2)]);
  const margin = 0.05 * (most - least) || 0.1;
  const afterBuildTicks = (scale) => {
    const range = scale.max - scale.min;
    const round = range > 7 ? [0.004, 0.016, 0.0625, 0.25, 1, 4, 16, 64, 256]
      : range > 3 ? [0.01, 0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64]
      : range > 0.6 ? [0.2, 0.33, 0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4, 6] : null;
    if (round) scale.ticks = round.map((ratio) => ({ value: Math.log2(ratio) }))
      .filter(({ value }) => value >= scale.min && value <= scale.max);
  };
  const made = axis(`Speed-up over ${baseline}`, (power) => `${digits(2 ** power)}\u00d7`,
                    { min: least - margin, max: most + margin, afterBuildTicks });
  made.ticks.maxTicksLimit = 11;
  return made;
}

const variantColour = (bench, name) => seriesColour(bench.variants.findIndex((variant) => variant.name === name));
const hasSpeedup = (item) => item.speedup?.value > 0;

function plotMeans(host, bench) {
  const variants = bench.variants.filter(hasSpeedup);
  const bars = variants.map(({ name, speedup }) => ({ x: Math.log2(speedup.value), y: name, speedup }));
  const backgroundColor = () => variants.map(({ name }) => variantColour(bench, name));
  plot(host, "Geometric mean of the speed-ups", {
    type: "bar",
    data: { labels: variants.map(({ name }) => name), datasets: [{ data: bars, backgroundColor, maxBarThickness: 22 }] },
    plugins: [whiskers("x")],
    options: {
      indexAxis: "y",
      scales: { x: speedupAxis(bench.baseline, variants), y: { grid: { display: false } } },
      plugins: { legend: { display: false }, tooltip: tooltip(({ raw }) => `${raw.y}: ${speedupText(raw.speedup)}`) },
    },
  });
}

function plotKernels(host, bench) {
  const results = bench.results.filter((result) => hasSpeedup(result) && result.variant !== bench.baseline);
  const datasets = [...groupBy(results, (result) => result.variant)].map(([name, ofVariant]) => ({
    label: name, backgroundColor: () => variantColour(bench, name), maxBarThickness: 28,
    data: ofVariant.map(({ kernel, speedup }) => ({ x: kernel, y: Math.log2(speedup.value), speedup })),
  }));
  const labels = [...new Set(bench.results.map((result) => result.kernel))];
  const label = ({ dataset, raw }) => `${raw.x}, ${dataset.label}: ${speedupText(raw.speedup)}`;
  host.style.minWidth = `${Math.min(16000, 80 + labels.length * Math.max(20, 5 * datasets.length))}px`;
  plot(host, "Speed-up of each kernel", {
    type: "bar",
    data: { labels, datasets },
    plugins: [whiskers("y")],
    options: {
      scales: { x: { grid: { display: false }, ticks: { autoSkip: false } }, y: speedupAxis(bench.baseline, results) },
      plugins: { tooltip: tooltip(label) },
    },
  });
}

const VARIANT_COLUMNS = [
  textColumn("Variant", (variant) => variant.name, "name"),
  numberColumn("Speed-up", (variant) => variant.speedup?.value, (_, variant) => speedupText(variant.speedup)),
  numberColumn("Kernels", (variant) => variant.kernels, digits),
  numberColumn("Compile time", (variant) => variant.compile_ratio, times),
  textColumn("Skipped", (variant) => variant.skipped, "prose"),
];

const RESULT_KEYS = [
  textColumn("Kernel", (result) => result.kernel, "name"),
  textColumn("Variant", (result) => result.variant, "name"),
];
const SPEEDUP_COLUMN =
  numberColumn("Speed-up", (result) => result.speedup?.value, (_, result) => speedupText(result.speedup));

const bySpeed = (items) => items.filter(hasSpeedup).sort((a, b) => b.speedup.value - a.speedup.value);

// `fastest` holds the best result of each kernel.
const resultColumns = (fastest) => [
  ...RESULT_KEYS,
  textColumn("Status", (result) => (fastest.has(result) ? "fastest" : result.status), null,
    (status) => (status === "ok" ? status : status === "fastest" ? element("b", status) : badge(status))),
  SPEEDUP_COLUMN,
  quantityColumn("Median", (result) => result.seconds?.median, "s"),
  ...Object.entries({ Mean: "mean", "Std. error": "standard_error", Min: "min", Max: "max" })
    .map(([name, key]) => minor(quantityColumn(name, (result) => result.seconds?.[key], "s"))),
  minor(quantityColumn("Energy", (result) => result.joules, "J")),
  minor(quantityColumn("Compile", (result) => result.compile_seconds, "s")),
  textColumn("Message", (result) => result.message, "prose"),
];

function topdownText({ topdown }) {
  const shares = ["retiring", "bad_speculation", "frontend_bound", "backend_bound"];
  return topdown && shares.map((share) => digits(Math.round(100 * topdown[share]))).join(" / ");
}

const SPLIT_COLUMNS = [
  ...RESULT_KEYS,
  SPEEDUP_COLUMN,
  ...Object.entries({ "Fewer instructions": "instructions", "Better CPI": "cpi", Both: "interaction", Clock: "clock" })
    .map(([name, key]) => numberColumn(name, (result) => result.split[key], (part) => change(1 + part))),
  textColumn("Cause", ({ split }) => (split.cause ?? "") + (split.hidden_from_topdown ? ", which top-down misses" : "")),
  minor(quantityColumn("Instructions", (result) => result.counts?.instructions)),
  minor(quantityColumn("Cache misses", (result) => result.counts?.cache_misses)),
  minor(textColumn("Retiring / speculation / front / back, %", topdownText)),
];

function benchmarkNote(bench) {
  return [
    bench.cpu,
    bench.size && `size ${bench.size}`,
    known(bench.samples) && `${plural(bench.samples, "sample")} of ${bench.clock ?? "wall"} time`,
    bench.flags,
    "95% intervals",
    bench.complete === false && "the run was interrupted",
  ].filter(Boolean).join(" \u00b7 ");
}

function benchmarkVerdict(bench) {
  const [first, second] = bySpeed(bench.variants);
  if (!first) return element("p.verdict", "No variant has a result.");
  const gain = first.name === bench.baseline ? ", the baseline" : `, at ${speedupText(first.speedup)} the speed of ${bench.baseline}`;
  const doubt = second?.speedup.high >= first.speedup.low ? ` Its interval overlaps that of ${second.name}.` : "";
  const kernels = second?.kernels !== undefined && second.kernels !== first.kernels
    ? ` Its mean is over ${plural(first.kernels, "kernel")}, and that of ${second.name} over ${count(second.kernels)}.` : "";
  return element("p.verdict", "The fastest is ", element("b", first.name), `${gain}.${doubt}${kernels} `, badge("measured"));
}

function showBenchmark(host, bench) {
  const [means, kernels] = [element("div.plot"), element("div.plot.tall")];
  means.style.height = `${60 + 30 * bench.variants.filter(hasSpeedup).length}px`;
  const absent = new Set(bench.variants.filter((variant) => variant.skipped).map(({ name }) => name));
  const tried = bench.results.filter((result) => !absent.has(result.variant));
  const fastest = new Set([...groupBy(tried, (result) => result.kernel).values()].map((results) => bySpeed(results)[0]));
  const counted = bench.results.filter((result) => result.split);
  const splitColumns = SPLIT_COLUMNS.slice(0, counted.some((result) => result.topdown) ? undefined : -1);
  host.replaceChildren(
    benchmarkVerdict(bench),
    element("p.note", benchmarkNote(bench)),
    element("div.card", title("h3", "Geometric mean", "measured"), means),
    tableCard(title("h3", `Against ${bench.baseline}`, "measured"), VARIANT_COLUMNS, bench.variants),
    element("div.card", title("h3", "Each kernel", "measured"), element("div.scroll", kernels)),
    tableCard(title("h3", "Results", "measured"), resultColumns(fastest), tried),
    counted.length ? tableCard(title("h3", "Why a variant won: the parts of each gain, from counts",
      bench.counts_source ?? "measured"), splitColumns, counted) : "");
  plotMeans(means, bench);
  plotKernels(kernels, bench);
}
