// A program's time and energy at each uncore frequency, and the cap that the model chose for it.

const sweepName = (sweep) => `${sweep.program} (${sweep.source}, ${baseName(sweep.path)})`;

function showSweep(host, sweep) {
  const top = sweep.points.at(-1);
  const edp = (point) => point.joules * point.seconds;
  const columns = [
    numberColumn("Uncore", (point) => point.uncore_khz, gigahertz),
    quantityColumn("Time", (point) => point.seconds, "s"),
    quantityColumn("Energy", (point) => point.joules, "J"),
    quantityColumn("EDP", edp, "J s"),
    numberColumn("\u0394 EDP", (point) => edp(point) / edp(top), change),
  ];
  const curves = element("div.plot.tall");
  const heading = title("h3", `${sweep.program}, against ${gigahertz(top.uncore_khz)}`, sweep.source);
  host.replaceChildren(element("div.split",
    element("div.card", heading, curves),
    tableCard(title("h3", "Each frequency", sweep.source), columns, sweep.points, { sortBy: "Uncore" })));
  plotCurves(curves, curveSeries(sweep.points, { pointRadius: 2.5 }), sweep.chosen_khz, "predicted best cap");
}
