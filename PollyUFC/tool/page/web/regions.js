// The compile reports: totals, the table of regions, and the nests left out.

function settingName({ machine = {}, objective, max_slowdown_percent: slowdown }) {
  return [
    machine.name ?? "unknown machine",
    machine.uncore_max_khz && `uncore ${digits(machine.uncore_min_khz / 1e6)} to ${gigahertz(machine.uncore_max_khz)}`,
    objective && `objective ${objective}`,
    known(slowdown) && `slowdown at most ${slowdown}%`,
  ].filter(Boolean).join(" \u00b7 ");
}

function capText(khz, region) {
  if (region.capped) return gigahertz(khz);
  return known(region.seconds) ? "none" : "at run time";
}

const REGION_COLUMNS = [
  ...PLACE_COLUMNS,
  textColumn("Bound", (region) => region.bound, null, badge),
  textColumn("Limit", (region) => region.limit),
  numberColumn("Flop/B", (region) => region.intensity, digits),
  quantityColumn("Work", (region) => region.flops, "flop"),
  quantityColumn("DRAM", (region) => region.dram_bytes, "B"),
  quantityColumn("Time", (region) => region.seconds, "s"),
  numberColumn("Cap", (region) => region.cap_khz, capText),
  numberColumn("\u0394 time", (region) => region.capped_seconds / region.seconds, change),
  numberColumn("\u0394 energy", (region) => region.capped_joules / region.joules, change),
];

function totalTiles({ totals }) {
  return [
    tile(count(totals.regions), totals.unsized ? `regions, ${count(totals.unsized)} sized at run time` : "regions"),
    tile(count(totals.compute_bound), "compute-bound", "predicted"),
    tile(count(totals.bandwidth_bound), "bandwidth-bound", "predicted"),
    tile(count(totals.capped), "get a cap", "predicted"),
    tile(change(totals.time_ratio), "time with caps", "predicted"),
    tile(change(totals.energy_ratio), "energy with caps", "predicted"),
  ];
}

function rooflineNote(unplaced) {
  const absent = ` Not drawn: ${plural(unplaced, "region")} with no flops or no known size.`;
  return `The roofs are the selected region's, for reads; write-backs may cost less.${unplaced ? absent : ""}`;
}

function showSetting(setting) {
  const index = data.settings.indexOf(setting);
  const regions = data.regions.filter((region) => region.setting === index);
  byId("setting").textContent = data.settings.length > 1 ? "" : settingName(setting);
  byId("uncalibrated").hidden = !setting.machine?.uncalibrated;
  byId("totals").replaceChildren(...totalTiles(setting));
  const roofline = new Roofline(byId("roofline"), regions, select);
  const table = new Table(byId("region-table"), REGION_COLUMNS, regions, { sortBy: "Time", onSelect: select });
  byId("roofline-note").textContent = rooflineNote(roofline.unplaced);
  byId("detail").replaceChildren(element("p.note", "No loop nest is modelled."));
  const first = table.rows.find((region) => region.capped && isPlaced(region)) ?? table.rows[0];
  if (first) select(first);

  function select(region) {
    table.select(region);
    roofline.select(region);
    showDetail(byId("detail"), region);
  }
}

// Gives each region the calls that the traces hold of it. A nest that was compiled into several
// regions has one place, so the phase tells them apart where the report gives it. A program
// without debug information knows its files' names, and not their folders.
function joinRuns() {
  const fileName = (item) => (item.file ?? "").split("/").pop();
  const key = (item) => JSON.stringify([item.function, fileName(item), item.line || 0]);
  const isRunOf = (region) => (run) => run.phase === (region.phase ?? run.phase) &&
    [region.file ?? "", fileName(region)].includes(run.file ?? "");
  const runs = groupBy(data.traces.flatMap((trace) => trace.regions), key);
  if (!runs.size) return;
  for (const [name, regions] of groupBy(data.regions, key)) {
    for (const region of regions) {
      const found = (runs.get(name) ?? []).filter(isRunOf(region));
      if (!found.length) continue;
      region.run = {};
      for (const figure of ["calls", "seconds", "predicted_seconds", "flops", "dram_bytes"])
        region.run[figure] = sum(found, (run) => run[figure]);
      if (region.run.dram_bytes) region.run.intensity = region.run.flops / region.run.dram_bytes;
    }
  }
}

function showRegions() {
  const lines = byId("rows").textContent.split("\n").slice(0, -1);
  data.regions = lines.map((line, index) => Object.assign(JSON.parse(line), { index }));
  joinRuns();
  offer(byId("settings"), data.settings, settingName, showSetting);
}

function showSkipped() {
  new Table(byId("skipped-table"), [
    ...PLACE_COLUMNS,
    textColumn("Reason", (nest) => nest.reason),
    textColumn("Why", (nest) => nest.message, "prose"),
    textColumn("What to change", (nest) => nest.hint, "prose"),
  ], data.skipped, { sortBy: "Source" });
}
