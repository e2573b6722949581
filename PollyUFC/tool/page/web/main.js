// Shows the sections for which there is data.

const data = JSON.parse(byId("data").textContent);

function openSection(id, items, show) {
  if (!items.length) return;
  const section = byId(id);
  section.hidden = false;
  byId("contents").append(Object.assign(element("a", section.dataset.name), { href: `#${id}` }));
  show(section);
}

// A section that shows one of its items at a time.
function openChoice(id, name, show) {
  openSection(id, data[id], (section) => offer(section.querySelector("select"), data[id], name,
    (item) => show(section.querySelector(".body"), item)));
}

chartsSetUp();
openChoice("proofs", (proof) => proof.path, showProof);
openSection("regions", data.settings, showRegions);
openSection("skipped", data.skipped, showSkipped);
openChoice("traces", (trace) => trace.path, showTrace);
openChoice("sweeps", sweepName, showSweep);
openChoice("benchmarks", (results) => results.path, showBenchmark);
