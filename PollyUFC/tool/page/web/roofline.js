// The roofline: every region as a point, under the roofs of the selected one.

const rate = (region) => region.flops / region.seconds;
const isPlaced = (region) => region.intensity > 0 && known(region.intensity) && known(rate(region)) && rate(region) > 0;

// Of points that would hide each other, the longest-running. This bounds the drawing's cost.
function thinned(points) {
  const STEPS_PER_DECADE = 25;
  const step = (value) => Math.round(STEPS_PER_DECADE * Math.log10(value));
  const cells = groupBy(points, (point) => `${step(point.x)} ${step(point.y)}`);
  return [...cells.values()].map((cell) =>
    cell.reduce((a, b) => (b.region.seconds > a.region.seconds ? b : a)));
}

class Roofline {
  constructor(host, regions, onSelect) {
    const placed = regions.filter(isPlaced);
    const points = thinned(placed.map(Roofline.pointOf));
    const runs = thinned(placed.filter(({ run }) => run?.seconds > 0)
      .map((region) => ({ x: region.intensity, y: rate(region.run), region })));
    const roofs = regions.filter((region) => region.peak_flops_per_second > 0 && region.balance > 0);
    const all = [...points, ...runs];
    const xs = extent([...all.map((point) => point.x), ...roofs.map((roof) => roof.balance), 0.5]);
    const ys = extent([...all.map((point) => point.y), 1e9,
                       ...roofs.map((roof) => roof.peak_flops_per_second)]);
    this.x = logAxis("Flops per DRAM byte", digits, xs[0] / 2, xs[1] * 2);
    this.y = logAxis("", (value) => quantity(value, "flop/s"), ys[0] / 2, ys[1] * 2);
    this.fallback = roofs[0];
    this.unplaced = regions.length - placed.length;
    this.chart = plot(host, "Roofline", this.configure(points, runs, onSelect));
  }

  static pointOf(region) {
    return { x: region.intensity, y: rate(region), region };
  }

  configure(points, runs, onSelect) {
    const pointRadius = points.length > 300 ? 3 : 5.5;
    const ofBound = (bound) => pointSeries(`${bound}-bound`,
      points.filter((point) => point.region.bound === bound), colour(bound), { pointRadius });
    const datasets = [
      pointSeries("", [], "transparent", { borderColor: colour("ink"), borderWidth: 2, pointRadius: 9 }),
      lineSeries("roof", [], colour("ink"), { pointStyle: "line" }),
      lineSeries("", [], colour("predicted"), { borderDash: [6, 4], pointStyle: "line" }),
      ofBound("compute"),
      ofBound("bandwidth"),
      pointSeries(runs.length ? "at the measured time" : "", runs, colour("measured"),
                  { pointStyle: "rectRot", pointRadius }),
    ];
    const label = ({ raw }) => `${raw.region.function} ${baseName(place(raw.region))}: ` +
      `${digits(raw.x)} flop/B, ${quantity(raw.y, "flop/s")}`;
    const regionOf = (hit) => datasets[hit.datasetIndex].data[hit.index].region;
    return {
      type: "scatter",
      data: { datasets },
      options: {
        interaction: { mode: "nearest" },
        scales: { x: this.x, y: this.y },
        onClick: (event, hits) => hits.map(regionOf).filter(Boolean).slice(0, 1).forEach(onSelect),
        plugins: {
          legend: { labels: { usePointStyle: true, boxHeight: 8, padding: 12 } },
          tooltip: tooltip(label, { filter: (item) => item.datasetIndex > 2 }),
        },
      },
    };
  }

  roof(peak, bandwidth) {
    if (!(peak > 0 && bandwidth > 0)) return [];
    const ridge = Math.max(this.x.min, Math.min(this.x.max, peak / bandwidth));
    return [this.x.min, ridge, this.x.max].map((x) => ({ x, y: Math.min(peak, x * bandwidth) }));
  }

  select(region) {
    if (!this.chart) return;
    const [ring, roof, capped] = this.chart.data.datasets;
    const owner = region.peak_flops_per_second > 0 ? region : this.fallback ?? region;
    const peak = owner.peak_flops_per_second;
    const compiled = region.compiled ?? {};
    ring.data = isPlaced(region) ? [Roofline.pointOf(region)] : [];
    roof.data = this.roof(peak, owner.roof_bytes_per_second);
    roof.label = roof.data.length ? `roof, ${plural(Math.round(owner.threads ?? 1), "thread")}` : "";
    capped.data = compiled.capped ? this.roof(peak, compiled.capped_roof_bytes_per_second) : [];
    capped.label = compiled.capped ? `roof at ${gigahertz(compiled.cap_khz)}` : "";
    this.chart.update();
  }
}
