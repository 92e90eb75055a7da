// SPDX-License-Identifier: GPL-2.0-only
// Sheets as tables with interval bars, and the main table, which draws its lines on demand.

const LINES_AT_ONCE = 100;
const LAYOUTS = ["tight", "tighter", "scrolled"];

// Per column, the value that fills its bar. Only the larger rows set it: small ones are noisy.
function barScales(sheet) {
  const largest = [...sheet.lines].sort((a, b) => b.values[0] - a.values[0]).slice(0, 30);
  return sheet.columns.map((column, i) => {
    if (column.kind === "share") return largest[0]?.values[i] || 1;
    if (column.kind !== "metric") return null;
    const values = largest.map((line) => line.values[i]?.[0] ?? 0);
    return 1.1 * Math.max(...values, data.metrics[column.metric].overall ?? 0) || 1;
  });
}

function gauge(figure, metric, scale) {
  const at = (value) => clamp(value / scale, 0, 1);
  const part = (kind, style) => element("span", { class: kind, style });
  const parts = figure
    ? [
        part("value", `width:${percent(at(figure[0]))};background:${colourOf(figure, metric)}`),
        part("interval", `left:${percent(at(figure[1]))};right:${percent(1 - at(figure[2]))}`),
      ]
    : [];
  const tick = metric.overall != null && part("overall", `left:${percent(at(metric.overall))}`);
  return element("span", { class: "gauge" }, parts, tick);
}

function marksOf(line) {
  return (line.marks?.match(/\w+/g) ?? []).map((mark) => {
    const title = data.footnotes.find((note) => note.startsWith(`${mark}:`));
    return element("span", { class: "mark", title }, mark);
  });
}

// `before` and `after` go around the name.
function cellsOf(sheet, scales, line, before, after) {
  return sheet.columns.map((column, i) => {
    const text = line.cells[i];
    const value = line.values[i];
    const cell = (attributes, ...children) =>
      element("td", { class: column.kind, ...attributes }, ...children);
    switch (column.kind) {
      case "share":
        return cell({ style: `--part:${percent(value / scales[i])}` }, text);
      case "metric": {
        const bar = gauge(value, data.metrics[column.metric], scales[i]);
        return cell(value ? {} : { class: "withheld" }, text, bar);
      }
      case "name": {
        const label = element("span", { class: "label", title: text }, text);
        return cell({}, element("div", {}, before, label, marksOf(line), after));
      }
      default:
        return cell({}, text);
    }
  });
}

// Names stay in view, so in a table that is too wide they would cover figures.
function fitTable(view) {
  view.classList.remove(...LAYOUTS);
  for (const layout of LAYOUTS) {
    if (view.scrollWidth > view.clientWidth) view.classList.add(layout);
  }
}

function plainTable(sheet) {
  const scales = barScales(sheet);
  const titles = sheet.columns.map((column) => element("th", { class: column.kind }, column.title));
  const rows = sheet.lines.map((line) => element("tr", {}, cellsOf(sheet, scales, line)));
  return element("table", {}, element("tr", {}, titles), rows);
}

// Withheld values come last either way.
function sortLines(sheet, lines, { index, descending }) {
  const sign = descending ? -1 : 1;
  if (index >= lines[0]?.values.length) {
    const { compare } = new Intl.Collator("en", { numeric: true });
    return lines.sort((a, b) => sign * compare(a.cells[index], b.cells[index]));
  }
  const isMetric = sheet.columns[index].kind === "metric";
  const valueOf = (line) => (isMetric ? line.values[index]?.[0] : line.values[index]);
  return lines.sort((a, b) => {
    const [left, right] = [valueOf(a), valueOf(b)];
    return left == null || right == null ? (left == null) - (right == null) : sign * (left - right);
  });
}

class MainTable {
  constructor(sheet, view) {
    this.sheet = sheet;
    this.view = view;
    this.scales = barScales(sheet);
    this.order = null;
    this.head = element("tr", {}, sheet.columns.map((column, i) => this.title(column, i)));
    this.body = element("tbody");
    view.append(element("table", {}, element("thead", {}, this.head), this.body));
    view.onscroll = () => {
      if (view.scrollTop + 2 * view.clientHeight > view.scrollHeight) this.drawMore();
    };
    watch(["search"], () => this.list());
    watch(["selected"], () => this.showSelected());
    watch(["search", "selected", "width"], () => fitTable(view));
  }

  title(column, index) {
    const isText = column.kind === "key" || column.kind === "name";
    const onclick = () => {
      const descending = this.order?.index === index ? !this.order.descending : !isText;
      this.order = { index, descending };
      for (const other of this.head.children) other.removeAttribute("aria-sort");
      this.head.children[index].setAttribute("aria-sort", descending ? "descending" : "ascending");
      this.list();
    };
    const title = data.metrics[column.metric]?.formula;
    const button = element("button", {}, column.title);
    return element("th", { class: column.kind, title, onclick }, button);
  }

  list() {
    const { sheet } = this;
    this.lines = sheet.lines.filter((line) => line.cells.slice(line.values.length).some(isFound));
    if (this.order) sortLines(sheet, this.lines, this.order);
    this.rows = [];
    this.body.replaceChildren();
    this.view.scrollTop = 0;
    this.drawMore();

    const count = (number) => number.toLocaleString("en");
    let text = `${count(sheet.lines.length)} ${sheet.lines.length === 1 ? "row" : "rows"}`;
    if (sheet.rows > sheet.lines.length) {
      text = `the first ${text} of ${count(sheet.rows)}; --format csv lists them all`;
    }
    if (sheet.inclusive) text += ", each with all that it calls";
    if (state.search) text = `${count(this.lines.length)} found in ${text}`;
    byId("table-count").textContent = text;
  }

  drawMore() {
    for (const line of this.lines.slice(this.rows.length, this.rows.length + LINES_AT_ONCE)) {
      const toggle = () => update({ selected: state.selected === line.frame ? null : line.frame });
      const onkeydown = (event) => event.key === "Enter" && event.target === row && toggle();
      const cells = cellsOf(this.sheet, this.scales, line, null, sourceButton(line));
      const row = element("tr", { tabindex: 0, onclick: toggle, onkeydown }, cells);
      this.rows.push(row);
      this.body.append(row);
      if (line.frame === state.selected) this.open(line, row);
    }
  }

  open(line, row) {
    const callRows = (calls, relation) =>
      (calls ?? []).map((call) => {
        const before = element("span", { class: "relation" }, relation);
        const onclick = () => update({ selected: call.frame });
        const cells = cellsOf(this.sheet, this.scales, call, before);
        return element("tr", { class: "call", tabindex: -1, onclick }, cells);
      });
    row.classList.add("selected");
    row.after(...callRows(line.callers, "called by"), ...callRows(line.callees, "calls"));
  }

  showSelected() {
    const { body, view } = this;
    body.querySelector(".selected")?.classList.remove("selected");
    for (const call of body.querySelectorAll(".call")) call.remove();
    const index = this.lines.findIndex((line) => line.frame === state.selected);
    const isOutOfReach = index >= this.rows.length + 10 * LINES_AT_ONCE;
    if (index < 0 || isOutOfReach) return;
    if (index < this.rows.length) this.open(this.lines[index], this.rows[index]);
    while (index >= this.rows.length) this.drawMore();
    const top = this.rows[index].offsetTop;
    if (top < view.scrollTop + 30 || top > view.scrollTop + view.clientHeight - 30) {
      view.scrollTop = top - view.clientHeight / 3;
    }
  }
}
