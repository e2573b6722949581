// Shows the sections for which there is data.

function openSection(id, isFilled, show) {
  if (!isFilled) return;
  const section = byId(id);
  section.hidden = false;
  byId("contents").append(Object.assign(element("a", section.dataset.name), { href: `#${id}` }));
  show?.(section);
}

// A section that shows one of its items at a time.
function openChoice(id, name, show) {
  openSection(id, data[id].length, (section) => offer(section.querySelector("select"), data[id], name,
    (item) => show(section.querySelector(".body"), item)));
}

chartsSetUp();
openChoice("proofs", (proof) => proof.path, showProof);
openSection("traces", data.traces.length, listRuns);
openSection("regions", data.settings.length || data.traces.some((trace) => trace.regions.length), listSettings);
openSection("skipped", data.skipped.length, showSkipped);
openChoice("sweeps", sweepName, showSweep);
openChoice("benchmarks", (results) => results.path, showBenchmark);
openSection("words", true);
followAddress();
addEventListener("hashchange", followAddress);
