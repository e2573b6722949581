// Figures as text, and text as elements. Nothing from an input is ever parsed as markup.
"use strict";

const UNKNOWN = "\u2013";
const known = Number.isFinite;
const byId = (id) => document.getElementById(id);
const sum = (items, figure) => items.reduce((total, item) => total + (figure(item) || 0), 0);
const count = (value) => value.toLocaleString("en-US");
const plural = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;
const digits = (value) => (known(value) ? String(Number(value.toPrecision(3))) : UNKNOWN);
const gigahertz = (khz) => (khz > 0 ? `${digits(khz / 1e6)} GHz` : UNKNOWN);
const times = (ratio) => (known(ratio) ? `${ratio.toFixed(2)}\u00d7` : UNKNOWN);
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

// Three digits and an SI prefix.
function quantity(value, unit = "") {
  if (!known(value)) return UNKNOWN;
  const rounded = Number(value.toPrecision(3));
  const group = rounded ? Math.floor(Math.log10(Math.abs(rounded)) / 3) : 0;
  const step = Math.max(-4, Math.min(unit === "s" ? 0 : 6, group));
  const prefix = ["p", "n", "\u00b5", "m", "", "k", "M", "G", "T", "P", "E"][step + 4];
  return `${digits(rounded / 1000 ** step)} ${prefix}${unit}`.trim();
}

// A ratio as a signed percentage: 0.9 is "-10.0%".
function change(ratio) {
  if (!known(ratio)) return UNKNOWN;
  const percent = Math.abs(100 * (ratio - 1)).toFixed(1);
  return Number(percent) ? `${ratio > 1 ? "+" : "\u2212"}${percent}%` : "0%";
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

function badge(word) {
  const colours = ["predicted", "measured", "simulated", "compute", "bandwidth"];
  return word ? element(`span.badge.${colours.includes(word) ? word : "bad"}`, word) : UNKNOWN;
}

const title = (tag, text, ...sources) =>
  element(tag, text, ...sources.flatMap((source) => [" ", badge(source)]));
const tile = (figure, label, source) =>
  element("div.tile", source ? badge(source) : null, element("b", figure), label);

function facts(pairs) {
  const items = pairs.map(([name, text]) => element("div", element("dt", name), element("dd", text)));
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
