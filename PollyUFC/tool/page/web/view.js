// The run, the setting and the region that the reader has chosen, and the address that names them.

const data = JSON.parse(byId("data").textContent);
const view = { run: null, setting: null, region: null };

const regionName = (region) => `${region.function}@${place(region)}~${region.phase ?? 0}`;

function writeAddress() {
  const address = new URLSearchParams();
  if (view.run > 0) address.set("run", view.run + 1);
  if (view.setting !== settingOf(view.run)) address.set("setting", view.setting + 1);
  if (view.region) address.set("region", regionName(view.region));
  history.replaceState(null, "", `#${address}`);
}

function showView(run, setting) {
  const [isNewRun, isNewSetting] = [run !== view.run, setting !== view.setting];
  Object.assign(view, { run, setting });
  if (isNewRun && data.traces.length) showRun(data.traces[run]);
  if ((isNewRun || isNewSetting) && !byId("regions").hidden) showRegions(data.settings[setting], data.traces[run]);
}

function chooseView(run, setting) {
  showView(run, setting);
  view.region = null;
  writeAddress();
}

function chooseRegion(region) {
  view.region = region;
  showRegion(region);
  writeAddress();
}

function goToRegion(name) {
  const region = regionList?.table.rows.find((row) => regionName(row) === name);
  if (!region) return;
  chooseRegion(region);
  byId("selected").scrollIntoView();
}

// The setting that a run was made for, as far as its machine's name tells.
const settingOf = (run) =>
  Math.max(0, data.settings.findIndex(({ machine }) => machine?.name === data.traces[run]?.machine));

// A link to a section leaves the choices as they are.
function followAddress() {
  if (view.run !== null && !location.hash.includes("=")) return;
  const address = new URLSearchParams(location.hash.slice(1));
  const index = (key, items) => (items[address.get(key) - 1] ? address.get(key) - 1 : null);
  const run = index("run", data.traces) ?? 0;
  showView(run, index("setting", data.settings) ?? settingOf(run));
  if (address.has("region")) goToRegion(address.get("region"));
}
