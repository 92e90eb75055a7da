// SPDX-License-Identifier: GPL-2.0-only
// The top of the page and its controls. This file comes last, and starts the rest.

function drawHeader() {
  const totals = [
    ...data.metrics.filter((metric) => metric.overall != null).map((metric) => [metric.title, metric.overallText]),
    ["Samples", data.samples],
    ["Windows used", data.windows],
  ];
  const total = ([title, text]) => element("div", {}, element("dt", {}, title), element("dd", {}, text));
  const machine = data.machine.filter(Boolean).join(" · ");
  document.title = `${data.input} · perf fnmetric`;
  byId("input").textContent = data.input === "-" ? "Standard input" : data.input;
  byId("heading").append(...paragraphs([machine, ...data.heading]));
  byId("totals").append(...totals.filter(([, text]) => text).map(total));
  byId("warnings").append(...paragraphs(data.warnings, "notice"));
  const key = "A bar shows the value, a whisker its 95% interval, and a dotted line the overall value.";
  const hint = "Click a row to see its calls.";
  const help = [data.metrics.length && key, data.flame && hint].filter(Boolean).join(" ");
  byId("footnotes").append(...paragraphs([help, ...data.footnotes].filter(Boolean)));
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
new MainTable(data.table, byId("table-view"));
watch(["metric", "search", "selected", "width"], drawPlot);
new FlameGraph();
watch(["source", "assembly"], drawSource);
new ResizeObserver(([{ contentRect }]) => {
  if (contentRect.width !== state.width) requestAnimationFrame(() => update({ width: contentRect.width }));
}).observe(byId("plot-view"));
