// Each program with no cap, its best single cap and PolyUFC's caps, beside the predictions.

function showProof(host, proof) {
  const setting = (row) => row.name + (row.in_force === false ? " (never in force)" : "");
  const [, topKhz] = extent(proof.rows.map((row) => row.uncore_khz || 0));
  const columns = [
    textColumn("Program", (row) => row.program, "name"),
    textColumn("Setting", setting, "name"),
    numberColumn("Cap", (row) => row.uncore_khz, (khz) => capText(khz, topKhz)),
    quantityColumn("Time", (row) => row.seconds, "s"),
    numberColumn("\u0394 time", (row) => row.time_ratio, change),
    minor(numberColumn("Predicted \u0394 time", (row) => row.predicted_time_ratio, change)),
    numberColumn("\u0394 energy", (row) => row.energy_ratio, change),
    minor(numberColumn("Predicted \u0394 energy", (row) => row.predicted_energy_ratio, change)),
    numberColumn("\u0394 EDP", (row) => row.time_ratio * row.energy_ratio, change),
  ];
  const notes = [
    proof.complete ? null : "This proof is unfinished.",
    proof.quick ? "These runs were too short for their figures to count." : null,
  ];
  host.replaceChildren(
    ...notes.filter(Boolean).map((note) => element("p.notice", note)),
    tableCard(title("h3", `Against no cap, on ${proof.cpuid}`, proof.source, "predicted"), columns, proof.rows, {}),
    element("p.note", "The predictions are the calibrated model's. PolyUFC's cap is that of the longest region."));
}
