// The regions of the compile reports and of one run, in one table; and the nests left out.
//
// A row has the figures of one execution. `compiled` is what a report says of it, and `run` what
// the trace says of all its calls; either may be absent.

function settingName({ machine = {}, objective, max_slowdown_percent: slowdown }) {
  return [
    machine.name ?? "unknown machine",
    machine.uncore_max_khz && `uncore ${digits(machine.uncore_min_khz / 1e6)} to ${gigahertz(machine.uncore_max_khz)}`,
    objective && `least ${goalName(objective)}`,
    known(slowdown) && `slowdown at most ${slowdown}%`,
  ].filter(Boolean).join(" \u00b7 ");
}

const BOUND_COLUMN = { ...textColumn("Bound", (region) => region.bound, null, badge), text: (bound) => bound ?? UNKNOWN };
const INTENSITY_COLUMN = numberColumn("Flop/B", (region) => region.intensity, digits);

const COMPILED_COLUMNS = [
  REGION_COLUMN,
  quantityColumn("Time", (region) => region.seconds, "s"),
  numberColumn("Cap", (region) => region.cap_khz, (khz, region) =>
    (region.capped ? gigahertz(khz) : known(region.seconds) ? "none" : "at run time")),
  numberColumn("\u0394 time", (region) => region.capped_seconds / region.seconds, change),
  numberColumn("\u0394 energy", (region) => region.capped_joules / region.joules, change),
  BOUND_COLUMN,
  minor(textColumn("Limit", (region) => region.limit)),
  minor(INTENSITY_COLUMN),
  minor(quantityColumn("Work", (region) => region.flops, "flop")),
  minor(quantityColumn("DRAM", (region) => region.dram_bytes, "B")),
];

const runColumns = (trace) => [
  REGION_COLUMN,
  { ...SHARE_COLUMN, value: ({ run }) => run?.share },
  numberColumn("Time", ({ run }) => run?.seconds, (seconds, { run }) => (run ? quantity(seconds, "s") : "did not run")),
  quantityColumn("Predicted", ({ run }) => run?.predicted_seconds, "s"),
  numberColumn("Cap", ({ run }) => capOf(run), (khz) => capText(khz, trace.uncore_max_khz)),
  minor(numberColumn("Calls", ({ run }) => run?.count, count)),
  textColumn("Source", ({ run }) => run && (run.source ?? "model")),
  minor(textColumn("Curve", ({ run }) => run?.curve?.confidence)),
  minor(BOUND_COLUMN),
  minor({ ...INTENSITY_COLUMN, value: (region) => region.run && region.intensity }),
  minor(quantityColumn("Work", ({ run }) => run?.flops, "flop")),
  minor(quantityColumn("DRAM", ({ run }) => run?.dram_bytes, "B")),
];

function compiledTiles({ totals }) {
  return [
    tile(count(totals.regions), totals.unsized ? `regions, ${count(totals.unsized)} sized at run time` : "regions"),
    tile(count(totals.compute_bound), "compute-bound", "predicted"),
    tile(count(totals.bandwidth_bound), "bandwidth-bound", "predicted"),
    tile(count(totals.capped), "get a cap", "predicted"),
  ];
}

let compiledRegions = null;
function regionsCompiledFor(setting) {
  compiledRegions ??= byId("rows").textContent.split("\n").slice(0, -1)
    .map((line, index) => {
      const region = JSON.parse(line);
      return Object.assign(region, { index, compiled: region });
    });
  const index = data.settings.indexOf(setting);
  return compiledRegions.filter((region) => region.setting === index);
}

// The sizes that ran go before those that the compiler knew or was told.
function rowOfRun(run, compiled, trace) {
  const each = (total) => total / Math.max(1, run.count);
  const roofs = compiled?.peak_flops_per_second ? compiled : trace;
  return {
    function: run.function, file: compiled?.file ?? run.file, line: run.line, phase: run.phase, run, compiled,
    bound: run.bound, flops: each(run.flops), dram_bytes: each(run.dram_bytes), seconds: each(run.predicted_seconds),
    intensity: run.flops / run.dram_bytes, threads: roofs.threads, balance: roofs.peak_flops_per_second / roofs.roof_bytes_per_second,
    peak_flops_per_second: roofs.peak_flops_per_second, roof_bytes_per_second: roofs.roof_bytes_per_second,
  };
}

// A nest that was compiled into several regions has one place, so the phase tells them apart where
// the report gives it. A program without debug information knows its files' names, and not their folders.
function joinRun(compiled, trace) {
  const key = (item) => JSON.stringify([item.function, baseName(item.file ?? ""), item.line || 0]);
  const byPlace = groupBy(compiled, key);
  const joined = new Set();
  const rows = trace.regions.map((run) => {
    const found = (run.source === "learned" ? [] : byPlace.get(key(run)) ?? []).filter((region) =>
      run.phase === (region.phase ?? run.phase) && [region.file ?? "", baseName(region.file ?? "")].includes(run.file ?? ""));
    found.forEach((region) => joined.add(region));
    return rowOfRun(run, found[0], trace);
  });
  return [...rows, ...compiled.filter((region) => !joined.has(region))];
}

function rooflineNote(unplaced) {
  const absent = ` Not drawn: ${plural(unplaced, "region")} with no flops or no known size.`;
  return `The roofs are for reads; write-backs may cost less.${unplaced ? absent : ""}`;
}

function regionsHeading(trace, rows) {
  if (!trace) return title("h3", "One execution of each, from cold caches", "predicted");
  const idle = rows.length - trace.regions.length;
  return element("h3", `${plural(trace.regions.length, "region")} ran${idle ? `, and ${count(idle)} did not` : ""} `,
    element("span.note", "Of all calls: time ", badge("measured"), ", cap ", badge(trace.cap_source),
      ", the rest ", badge("predicted")));
}

let regionList = null;

function showRegion(region) {
  regionList.table.select(region);
  regionList.roofline.select(region);
  showDetail(byId("detail"), region, regionList.trace);
}

function showRegions(setting, trace) {
  const compiled = regionsCompiledFor(setting);
  const rows = trace ? joinRun(compiled, trace) : compiled;
  byId("settings").value = view.setting;
  byId("setting").textContent = data.settings.length === 1 ? settingName(setting) : "";
  byId("uncalibrated").hidden = !setting?.machine?.uncalibrated;
  byId("no-run").hidden = byId("totals").hidden = Boolean(trace);
  if (!trace) byId("totals").replaceChildren(...compiledTiles(setting));
  byId("region-table").replaceChildren(regionsHeading(trace, rows), element("div"));
  const table = new Table(byId("region-table").lastChild, trace ? runColumns(trace) : COMPILED_COLUMNS, rows,
                          { sortBy: "Time", onSelect: chooseRegion, pageRows: 10 });
  byId("selected").hidden = !rows.length;
  const roofline = new Roofline(byId("roofline"), trace ? rows.filter(({ run }) => run) : rows, chooseRegion);
  byId("roofline-note").textContent = rooflineNote(roofline.unplaced);
  regionList = { table, roofline, trace };
  if (rows.length) showRegion(table.rows[0]);
}

function listSettings() {
  const select = byId("settings");
  select.append(...data.settings.map((setting, index) => new Option(settingName(setting), index)));
  select.hidden = data.settings.length < 2;
  select.onchange = () => chooseView(view.run, Number(select.value));
}

function showSkipped() {
  new Table(byId("skipped-table"), [
    REGION_COLUMN,
    minor(textColumn("Reason", (nest) => nest.reason)),
    textColumn("Why", (nest) => nest.message, "prose"),
    textColumn("What would change it", (nest) => nest.hint, "prose"),
  ], data.skipped, { sortBy: "Where", pageRows: 8 });
}
