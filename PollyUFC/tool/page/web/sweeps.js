// A program's time and energy at each uncore frequency: the best cap, and the one that was chosen.

const sweepName = (sweep) => `${sweep.program} (${sweep.source}, ${baseName(sweep.path)})`;

function sweepVerdict(sweep) {
  const top = sweep.points.at(-1);
  const describe = (khz) => {
    const point = sweep.points.find((other) => other.uncore_khz === khz);
    const effect = point && point !== top
      ? ` (time ${change(point.seconds / top.seconds)}, energy ${change(point.joules / top.joules)})` : "";
    return [element("b", capText(khz, top.uncore_khz)), `${effect}. `];
  };
  return element("p.verdict",
    ...explained(`The best cap for ${goalName(sweep.objective)} within a slowdown of ${sweep.max_slowdown_percent}% is `),
    ...(sweep.best_khz ? describe(sweep.best_khz) : ["unknown, as the sweep has no energy. "]),
    ...(sweep.chosen_khz ? ["PolyUFC chose ", ...describe(sweep.chosen_khz)] : ["The file names no cap of PolyUFC's. "]),
    badge(sweep.source));
}

function showSweep(host, sweep) {
  const top = sweep.points.at(-1);
  const edp = (point) => point.joules * point.seconds;
  const roles = (khz) => [khz === sweep.best_khz && "best", khz === sweep.chosen_khz && "chosen"].filter(Boolean).join(", ");
  const columns = [
    numberColumn("Cap", (point) => point.uncore_khz, (khz) => capText(khz, top.uncore_khz)),
    quantityColumn("Time", (point) => point.seconds, "s"),
    numberColumn("\u0394 time", (point) => point.seconds / top.seconds, change),
    quantityColumn("Energy", (point) => point.joules, "J"),
    numberColumn("\u0394 energy", (point) => point.joules / top.joules, change),
    numberColumn("\u0394 EDP", (point) => edp(point) / edp(top), change),
    textColumn("Note", (point) => roles(point.uncore_khz), null, (text) => element("b", text)),
  ];
  const curves = element("div.plot.tall");
  host.replaceChildren(sweepVerdict(sweep),
    sweep.default_policy ? element("p.note", "The file does not record its objective or its slowdown limit, so these are the defaults.") : "",
    element("div.split",
      element("div.card", title("h3", `${sweep.program}, against no cap`, sweep.source), curves),
      tableCard(title("h3", "Each frequency", sweep.source), columns, sweep.points, { sortBy: "Cap", pageRows: 24 })));
  plotCurves(curves, curveSeries(sweep.points, { pointRadius: 2.5 }),
    [...new Set([sweep.best_khz, sweep.chosen_khz])].filter(Boolean).map((khz) => [khz, roles(khz)]));
}
