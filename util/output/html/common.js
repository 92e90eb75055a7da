// SPDX-License-Identifier: GPL-2.0-only
// What the parts of the page share. Names are untrusted: they only ever become text nodes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const state = {
  metric: 0,
  search: "",
  selected: null, // the frame of a line of the table
  source: 0,
  assembly: null, // until the reader chooses
  width: null,
};
const listeners = [];

// Calls `draw` now, and again when one of the named parts of the state changes.
function watch(parts, draw) {
  listeners.push({ parts, draw });
  draw();
}

function update(changes) {
  Object.assign(state, changes);
  for (const { parts, draw } of listeners) {
    if (parts.some((part) => part in changes)) draw();
  }
}

// Attributes named on... are handlers. Attributes and children that are null or false are skipped.
function fill(node, attributes, children) {
  const isGiven = (value) => value != null && value !== false;
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node[name] = value;
    else if (isGiven(value)) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(isGiven));
  return node;
}

function element(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

const paragraphs = (texts, kind) => texts.map((text) => element("p", { class: kind }, text));
const percent = (fraction) => `${(100 * fraction).toFixed(3)}%`;
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const isFound = (name) => name.toLowerCase().includes(state.search);

const nameOf = (sheet, line) =>
  line.name ?? line.cells[sheet.columns.findIndex((column) => column.kind === "name")];

// [value, low, high], or null where it is withheld.
const figureOf = (sheet, line) =>
  line.values[sheet.columns.findIndex((column) => column.metric === state.metric)] ?? null;

// A value this many times above or below the overall one gets the full colour.
const FULL_COLOUR = 3;

function colourOf(figure, metric) {
  if (!figure) return "var(--withheld)";
  const ratio = metric.overall ? Math.max(figure[0] / metric.overall, 0) : 1;
  const distance = clamp(Math.log(ratio) / Math.log(FULL_COLOUR), -1, 1);
  const end = distance < 0 ? "--below" : "--above";
  return `color-mix(in oklab, var(${end}) ${percent(Math.abs(distance))}, var(--usual))`;
}

function showTip(event, sheet, line) {
  const tip = byId("tip");
  const facts = line.cells.flatMap((cell, i) =>
    sheet.columns[i].kind === "name" || !cell
      ? []
      : [element("dt", {}, sheet.columns[i].title), element("dd", {}, cell)],
  );
  tip.replaceChildren(
    element("strong", {}, nameOf(sheet, line)),
    ` ${line.marks ?? ""}`,
    element("dl", {}, facts),
  );
  tip.hidden = false;
  tip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tip;
  const below = event.clientY + 16;
  tip.style.left = `${clamp(event.clientX + 12, 0, innerWidth - width - 20)}px`;
  tip.style.top = `${below + height < innerHeight ? below : event.clientY - height - 8}px`;
}

function hideTip() {
  byId("tip").hidden = true;
}

const tipFor = (sheet, line) => ({
  onmousemove: (event) => showTip(event, sheet, line),
  onmouseleave: hideTip,
});
