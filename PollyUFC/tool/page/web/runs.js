// A run's answer, where the rest of its time went, and how it compares with other runs.

const SHARES = ["modelled", "learned", "waiting", "outside"];
const changeOf = (percentage) => change(1 + percentage / 100);

// Its file's name, or the whole path where another trace has the same.
function runName(trace) {
  const isShared = data.traces.some((other) => other !== trace && baseName(other.path) === baseName(trace.path));
  return isShared ? trace.path : baseName(trace.path);
}

function runNote(trace) {
  return [
    trace.command?.join(" "),
    runName(trace),
    trace.machine && `profile ${trace.machine}`,
    trace.simulated ? "simulated device" : trace.backend && !trace.reason && `device ${trace.backend}`,
  ].filter(Boolean).join(" \u00b7 ");
}

function runNotices(trace) {
  const missing = trace.missing ?? [];
  return [
    trace.status && `The program ended with status ${trace.status}.`,
    trace.reason && trace.machine && `Nothing was capped: ${trace.reason}. ${trace.next_step ?? ""}`,
    missing.length && `Missing from the regions: ${plural(missing.length, "process", "processes")}. ` +
      `${missing[0].name} ${missing[0].reason}.`,
  ].filter(Boolean).map((text) => element("p.notice", text));
}

// The sentence quotes commands for a terminal.
const verdictNote = ({ verdict }) => element("p.verdict",
  ...verdict.split(/'(pollyufc [^']*)'/).map((piece, index) => (index % 2 ? element("code", piece) : piece)));

function sharesCard({ shares }) {
  const parts = SHARES.map((name) => {
    const part = element(`span.${name}`);
    part.style.flexGrow = shares[name];
    return part;
  });
  const keys = SHARES.map((name) =>
    element("span", element(`i.${name}`), element("b", percent(shares[name])), " ", ...explained(name)));
  return element("div.card.shares", title("h3", "Shares of the time", "measured"),
    element("div.stack", ...parts), element("div.keys", ...keys));
}

function answerTiles(trace) {
  const { shares, change: changes } = trace;
  return element("div.tiles",
    tile(quantity(trace.wall_seconds, "s"), "wall time", "measured"),
    tile(percent(shares.cap_in_force), `under a cap (${percent(shares.cap_asked)} asked for)`, trace.cap_source),
    tile(changeOf(changes.time_percent), "time, against no cap", changes.time_source),
    tile(changeOf(changes.energy_percent), "energy, against no cap", changes.energy_source));
}

const MARK_COLUMNS = [
  REGION_COLUMN,
  SHARE_COLUMN,
  quantityColumn("Own time", (mark) => mark.seconds, "s"),
  minor(numberColumn("Calls", (mark) => mark.count, (calls, mark) => count(calls) + (mark.turned_off ? "+" : ""))),
  textColumn("Why", (mark) => mark.reason, "prose"),
  textColumn("What would change it", (mark) => mark.advice, "prose"),
];

function kernelNote({ kernel, wall_seconds: wallSeconds }) {
  if (!kernel) return element("p.note", "Only a trace from ", element("code", "pollyufc run"),
    " has the time in the kernel and in page faults.");
  const faultTime = known(kernel.page_fault_seconds)
    ? [" took about ", element("b", quantity(kernel.page_fault_seconds, "s")), " ", badge("predicted")] : [];
  const offCpu = kernel.off_cpu_seconds > 0.1 * wallSeconds ? [" For at least ", element("b", quantity(kernel.off_cpu_seconds, "s")),
    " the program was on no CPU: asleep, blocked or behind other work ", badge("measured"), "."] : [];
  return element("p.reason", "The kernel took ", element("b", quantity(kernel.seconds, "s")),
    `, ${percent(kernel.share)} of the CPU time, in regions or not `, badge("measured"),
    `. Of that, ${plural(kernel.page_faults, "page fault")}`, ...faultTime, ".",
    kernel.advice && ` To change that, ${kernel.advice}.`, ...offCpu);
}

function restCard(trace) {
  const marks = element("div");
  if (trace.left_out.length) {
    marks.append(title("h4", "Loops and calls that no model fits", "measured"), element("div"));
    const pageRows = Math.min(8, Math.max(3, trace.left_out.filter((mark) => mark.share >= 0.005).length));
    new Table(marks.lastChild, MARK_COLUMNS, trace.left_out, { sortBy: "Own time", pageRows });
  }
  return element("div.card", element("h3", "Where the rest went"), kernelNote(trace), marks);
}

// Each region's time in the run that is shown, and in another.
function comparedCard(trace) {
  const [host, select] = [element("div"), element("select")];
  select.setAttribute("aria-label", "The run to compare with");
  offer(select, data.traces.filter((other) => other !== trace), runName, (other) => {
    const rows = [...groupBy([...trace.regions, ...other.regions], regionName).values()].map(([region]) => region);
    const [here, there] = [trace, other].map(({ regions }) => groupBy(regions, regionName));
    const columnsOf = (run, regions) => [
      quantityColumn(`Time in ${runName(run)}`, (row) => regions.get(regionName(row))?.[0].seconds, "s"),
      numberColumn("Cap", (row) => capOf(regions.get(regionName(row))?.[0]), (khz) => capText(khz, run.uncore_max_khz)),
    ];
    const [own, others] = [columnsOf(trace, here), columnsOf(other, there)];
    const ratio = numberColumn("\u0394 time", (row) => own[0].value(row) / others[0].value(row), change);
    new Table(host, [REGION_COLUMN, ...own, ...others, ratio], rows, { sortBy: own[0].name, pageRows: 8 });
  });
  return element("div.card", element("h3", "Against another run ", badge("measured"), " ", select), host);
}

let runTable = null;

function showRun(trace) {
  runTable?.select(trace);
  byId("run-note").textContent = runNote(trace);
  byId("answer").replaceChildren(
    ...(trace.shares ? [answerTiles(trace)] : []), verdictNote(trace), ...runNotices(trace),
    ...(trace.shares ? [sharesCard(trace)] : []));
  showTimeline(byId("timeline"), trace);
  byId("rest").replaceChildren(restCard(trace));
  byId("compared").replaceChildren(data.traces.length > 1 ? comparedCard(trace) : "");
}

function listRuns() {
  if (data.traces.length < 2) return;
  const labelled = (name, value, show, source) => numberColumn(name, value, (figure, trace) =>
    (known(figure) ? element("span", show(figure), " ", badge(source(trace))) : UNKNOWN));
  const columns = [
    textColumn("Run", runName, "name"),
    labelled("Time", (trace) => trace.wall_seconds, (seconds) => quantity(seconds, "s"), () => "measured"),
    ...SHARES.map((name) => minor(numberColumn(capital(name), (trace) => trace.shares?.[name], percent))),
    labelled("Under a cap", (trace) => trace.shares?.cap_in_force, percent, (trace) => trace.cap_source),
    ...["time", "energy"].map((name) => labelled(`\u0394 ${name}`, (trace) => trace.change?.[`${name}_percent`],
      changeOf, (trace) => trace.change[`${name}_source`])),
  ];
  const onSelect = (trace) => chooseView(data.traces.indexOf(trace), settingOf(data.traces.indexOf(trace)));
  byId("runs").hidden = false;
  byId("runs").append(element("h3", `${data.traces.length} runs; the page shows the one that you select`), element("div"));
  runTable = new Table(byId("runs").lastChild, columns, data.traces, { onSelect });
}
