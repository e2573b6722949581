// Figures as text, and text as elements. Nothing from an input is ever parsed as markup.
"use strict";

const UNKNOWN = "\u2013";
const known = Number.isFinite;
const byId = (id) => document.getElementById(id);
const GROUPED = new Intl.NumberFormat("en-US");
const count = (value) => (known(value) ? GROUPED.format(value) : UNKNOWN);
const plural = (value, one, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);
const percent = (share) => (known(share) ? `${(100 * share).toFixed(share > 0 && share < 0.0095 ? 1 : 0)}%` : UNKNOWN);
const digits = (value) => (known(value) ? String(Number(value.toPrecision(3))) : UNKNOWN);
const gigahertz = (khz) => (khz > 0 ? `${digits(khz / 1e6)} GHz` : UNKNOWN);
const times = (ratio) => (known(ratio) ? `${ratio.toFixed(2)}\u00d7` : UNKNOWN);
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const goalName = (objective) => (objective === "edp" ? "EDP" : objective === "performance" ? "time" : objective ?? "the objective");

// Files give the top frequency for no cap. Older traces tell only the cap that was asked for.
const capText = (khz, topKhz) => (khz >= topKhz ? "none" : gigahertz(khz));
const capOf = (run) => run?.applied_khz ?? run?.cap_khz;

// Some digits and an SI prefix.
function quantity(value, unit = "", precision = 3) {
  if (!known(value)) return UNKNOWN;
  const rounded = Number(value.toPrecision(precision));
  const group = rounded ? Math.floor(Math.log10(Math.abs(rounded)) / 3) : 0;
  const step = Math.max(-4, Math.min(unit === "s" ? 0 : 6, group));
  const prefix = ["p", "n", "\u00b5", "m", "", "k", "M", "G", "T", "P", "E"][step + 4];
  return `${Number((rounded / 1000 ** step).toPrecision(precision))} ${prefix}${unit}`.trim();
}

// A ratio as a signed percentage: 0.9 is "-10.0%".
function change(ratio) {
  if (!known(ratio)) return UNKNOWN;
  const size = Math.abs(100 * (ratio - 1)).toFixed(1);
  return Number(size) ? `${ratio > 1 ? "+" : "\u2212"}${size}%` : "0%";
}

const place = (item) => (item.file ?? "") + (item.line ? `:${item.line}` : "");

// "p.note" is a paragraph of the class "note". Children are elements, text, or null for none.
function element(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.filter((child) => child !== null && child !== undefined));
  return made;
}

// Our own text, in pieces; a word of the page's glossary tells its meaning when pointed at.
function explained(text) {
  const entries = [...document.querySelectorAll("#words dt")];
  return text.split(/\b(EDP|ridge|CPI|modelled|learned|waiting|outside)\b/i).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const entry = entries.find((word) => word.textContent.toLowerCase() === piece.toLowerCase());
    return Object.assign(element("abbr", piece), { title: entry.nextSibling.textContent });
  });
}

function badge(word) {
  const colours = ["predicted", "measured", "simulated", "compute", "bandwidth"];
  return word ? element(`span.badge.${colours.includes(word) ? word : "bad"}`, word) : UNKNOWN;
}

const title = (tag, text, ...sources) =>
  element(tag, text, ...sources.flatMap((source) => [" ", badge(source)]));
const tile = (figure, label, source) =>
  element("div.tile", element("b", figure), label, " ", source ? badge(source) : null);

function facts(pairs) {
  const items = pairs.map(([name, text]) => element("div", element("dt", ...explained(name)), element("dd", text)));
  return element("dl", ...items);
}

// Calls show(item) for the first item now, and for another whenever the reader picks it.
function offer(select, items, name, show) {
  items.forEach((item, index) => select.append(new Option(name(item), index)));
  select.hidden = items.length < 2;
  select.onchange = () => show(items[select.value]);
  show(items[0]);
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}
