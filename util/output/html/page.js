// SPDX-License-Identifier: GPL-2.0-only
// The top of the page and its controls. This file comes last, and starts the rest.

function drawHeader() {
  const totals = [
    ...data.metrics.map((metric) => [metric.title, metric.overall != null && metric.overallText]),
    ["Samples", data.samples],
    ["Windows used", data.windows],
  ];
  const total = ([title, text]) =>
    text && element("div", {}, element("dt", {}, title), element("dd", {}, text));
  const machine = data.machine.filter(Boolean).join(" · ");
  document.title = `${data.input} · perf fnmetric`;
  byId("input").textContent = data.input === "-" ? "Standard input" : data.input;
  byId("heading").append(...paragraphs([machine, ...data.heading]));
  fill(byId("totals"), {}, totals.map(total));
}

function drawNotes() {
  const [first, ...others] = paragraphs(data.warnings, "notice");
  const summary = element("summary", { class: "muted" }, `${others.length} more warnings`);
  const rest = others.length > 1 ? element("details", {}, summary, others) : others;
  const help = [
    data.metrics.length > 0 &&
      "A bar shows the value, a whisker its 95% interval, and a dotted line the overall value. ",
    data.flame && "Click a row to see its calls.",
  ];
  fill(byId("warnings"), {}, [first, rest]);
  byId("footnotes").append(element("p", {}, help), ...paragraphs(data.footnotes));
}

function wireControls() {
  const root = document.documentElement;
  const darkness = matchMedia("(prefers-color-scheme: dark)");
  darkness.onchange = () => root.classList.toggle("dark", darkness.matches);
  darkness.onchange();
  byId("theme").onclick = () => root.classList.toggle("dark");
  byId("search").oninput = (event) => update({ search: event.target.value.trim().toLowerCase() });
  for (const select of document.querySelectorAll(".metric select")) {
    select.parentNode.hidden = !data.metrics.length;
    select.append(...data.metrics.map((metric) => element("option", {}, metric.title)));
    select.onchange = () => update({ metric: select.selectedIndex });
    watch(["metric"], () => (select.selectedIndex = state.metric));
  }
}

wireControls();
drawHeader();
drawNotes();
new MainTable(data.table, byId("table-view"));
watch(["metric", "search", "selected", "width"], drawPlot);
new FlameGraph();
watch(["source", "assembly"], drawSource);
watch(["source", "assembly", "width"], () => {
  for (const view of document.querySelectorAll(".loops")) fitTable(view);
});
new ResizeObserver(([{ contentRect }]) => {
  const { width } = contentRect;
  if (width !== state.width) requestAnimationFrame(() => update({ width }));
}).observe(byId("plot-view"));
