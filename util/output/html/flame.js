// SPDX-License-Identifier: GPL-2.0-only
// The call tree, outermost frames on top. Without call chains it has the table's rows in one level.

const FRAME_HEIGHT = 20;

class FlameGraph {
  constructor() {
    this.sheet = data.flame ?? data.table;
    this.root = this.zoomed = FlameGraph.tree(this.sheet);
    if (data.noFlame) byId("flame-notice").append(...paragraphs([data.noFlame], "notice"));
    byId("unzoom").onclick = () => this.zoom(this.root);
    watch(["metric", "search", "selected", "width"], () => this.draw());
    this.scrollToFork();
  }

  // A deep program starts with a long trunk, which says nothing.
  scrollToFork() {
    let node = this.zoomed;
    while (node.children[0]?.share > 0.9 * node.share) [node] = node.children;
    const top = this.zoomed === this.root ? node : this.zoomed;
    byId("flame-view").parentNode.scrollTop = (top.depth - 4) * FRAME_HEIGHT;
  }

  static tree(sheet) {
    const root = { name: "all", depth: 0, children: [] };
    const nodes = [];
    for (const line of sheet.lines) {
      const parent = nodes[line.parent] ?? root;
      const name = nameOf(sheet, line);
      const [share] = line.values;
      const node = { line, name, parent, share, depth: parent.depth + 1, children: [] };
      parent.children.push(node);
      nodes.push(node);
    }
    for (const node of [root, ...nodes]) node.children.sort((a, b) => b.share - a.share);
    root.share = sheet.share ?? root.children.reduce((sum, node) => sum + node.share, 0);
    return root;
  }

  zoom(node) {
    this.zoomed = node;
    hideTip();
    this.draw();
    this.scrollToFork();
  }

  colour({ line, name }) {
    const metric = data.metrics[state.metric];
    if (!line) return "var(--withheld)";
    if (metric) return colourOf(figureOf(this.sheet, line), metric);
    const hash = [...name].reduce((sum, letter) => (31 * sum + letter.codePointAt(0)) % 997, 0);
    return `color-mix(in oklab, var(--share) ${20 + (hash % 80)}%, var(--usual))`;
  }

  frame(node, left, width, pixels) {
    const { line, name, depth } = node;
    const kinds = [
      "frame",
      depth < this.zoomed.depth && "outer",
      line && line.frame === state.selected && "selected",
      !isFound(name) && "faded",
    ];
    const place = `left:${percent(left)};width:${percent(width)};top:${depth * FRAME_HEIGHT}px`;
    const attributes = {
      class: kinds.filter(Boolean).join(" "),
      style: `${place};background:${this.colour(node)}`,
      onclick: () => this.zoom(node),
      ...(line && tipFor(this.sheet, line)),
    };
    return element("div", attributes, width * pixels > 24 && name);
  }

  draw() {
    const view = byId("flame-view");
    const pixels = view.clientWidth;
    const frames = [];
    let deepest = 0;
    const add = (node, left) => {
      const width = node.share / this.zoomed.share;
      if (!(width * pixels >= 1.5)) return;
      frames.push(this.frame(node, left, width, pixels));
      deepest = Math.max(deepest, node.depth);
      for (const child of node.children) {
        add(child, left);
        left += child.share / this.zoomed.share;
      }
    };
    for (let node = this.zoomed.parent; node; node = node.parent) {
      frames.push(this.frame(node, 0, 1, pixels));
    }
    add(this.zoomed, 0);
    view.replaceChildren(...frames);
    view.style.height = `${(deepest + 1) * FRAME_HEIGHT}px`;
    byId("unzoom").hidden = this.zoomed === this.root;
    drawLegend();
  }
}

function drawLegend() {
  const metric = data.metrics[state.metric];
  if (!metric) return;
  const ramp = element("i", { class: "ramp" });
  const words = `× ${FULL_COLOUR} of the overall ${metric.overallText}`;
  byId("legend").replaceChildren(`÷ ${FULL_COLOUR}`, ramp, words, element("i"), "withheld");
}
