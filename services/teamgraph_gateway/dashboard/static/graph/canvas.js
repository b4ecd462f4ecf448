// A drawing of nodes and edges that can be added to, moved and clicked.

import { h, svg } from "../ui/dom.js";
import { shorten } from "../ui/format.js";
import { iconButton } from "../ui/parts.js";
import { Camera, onDrag } from "./camera.js";
import { arrange } from "./layout.js";

const RADIUS = 15;
const CAPTION_LENGTH = 21;
const MAX_LABELLED_EDGES = 24;

export class Canvas {
  nodes = new Map();
  #edges = new Map();
  #edgeLayer = svg("g");
  #nodeLayer = svg("g");
  #camera;
  #onOpen;

  /** `onOpen` takes the id of a node that was clicked. */
  constructor(label, onOpen = undefined) {
    const scene = svg("g", this.#edgeLayer, this.#nodeLayer);
    const frame = svg("svg", { role: "group", "aria-label": label, tabindex: 0 }, scene);
    this.#onOpen = onOpen;
    this.#camera = new Camera(frame, scene);
    const controls = h(
      "div.controls",
      iconButton("plus", "Zoom in", () => this.#camera.zoom(1.3)),
      iconButton("minus", "Zoom out", () => this.#camera.zoom(1 / 1.3)),
      iconButton("fit", "Fit", () => this.#fit()),
    );
    this.element = h("div.canvas", frame, controls);
    new ResizeObserver(() => this.#fit()).observe(this.element);
  }

  /** Nodes are `{ id, caption, note, hue }`, edges `{ source, target, label, isDashed }`. Known ones are skipped. */
  add(nodes, edges, aroundId = undefined) {
    const before = this.nodes.size;
    for (const node of nodes) if (!this.nodes.has(node.id)) this.#addNode({ ...node });
    for (const edge of edges) this.#addEdge(edge);
    arrange([...this.nodes.values()], [...this.#edges.values()], this.nodes.get(aroundId));
    this.element.classList.toggle("dense", this.#edges.size > MAX_LABELLED_EDGES);
    this.#place();
    if (this.nodes.size > before) this.#fit();
  }

  choose(id) {
    for (const node of this.nodes.values()) node.element.classList.toggle("chosen", node.id === id);
    for (const { element, from, to } of this.#edges.values())
      element.classList.toggle("chosen", from.id === id || to.id === id);
  }

  #addNode(node) {
    const { id, caption, note, hue } = node;
    const open = this.#onOpen && (() => this.#onOpen(id));
    node.element = svg(
      "g.node",
      { "--hue": hue, role: open ? "button" : "img", tabindex: open && 0, "aria-label": `${caption}, ${note}` },
      svg("title", caption),
      svg("circle.halo", { r: RADIUS + 6 }),
      svg("circle", { r: RADIUS }),
      svg("text.initial", { y: 4.5 }, [...(open ? note : caption)][0].toUpperCase()),
      svg("text", { y: RADIUS + 18 }, shorten(caption, CAPTION_LENGTH)),
      svg("text.note", { y: RADIUS + 31 }, note),
    );
    node.element.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      open();
    });
    onDrag(node.element, (dx, dy) => this.#drag(node, dx, dy), open);
    this.nodes.set(id, node);
    this.#nodeLayer.append(node.element);
  }

  /** All relationships between two nodes share one line, or their labels would cover each other. */
  #addEdge({ source, target, label, isDashed }) {
    const [from, to] = [this.nodes.get(source), this.nodes.get(target)];
    if (!from || !to || from === to) return;
    const key = JSON.stringify([source, target].sort());
    if (!this.#edges.has(key)) {
      const [line, text] = [svg("path"), svg("text")];
      const element = this.#edgeLayer.appendChild(svg("g.edge", { class: isDashed && "dashed" }, line, text));
      this.#edges.set(key, { from, to, labels: new Set(), element, line, text });
    }
    const edge = this.#edges.get(key);
    edge.isMutual ||= edge.from !== from;
    edge.text.textContent = shorten([...edge.labels.add(label)].join(", "), CAPTION_LENGTH);
  }

  #drag(node, dx, dy) {
    const { scale } = this.#camera;
    Object.assign(node, { x: node.x + dx / scale, y: node.y + dy / scale, isPinned: true });
    this.#place();
  }

  #place() {
    for (const { element, x, y } of this.nodes.values()) element.setAttribute("transform", `translate(${x} ${y})`);
    for (const edge of this.#edges.values()) placeEdge(edge);
  }

  #fit() {
    this.#camera.fit([...this.nodes.values()]);
  }
}

/** The edge is drawn along the x axis, from left to right so that its label is upright, and then turned into place. */
function placeEdge({ from, to, isMutual, element, line, text }) {
  const [left, right] = from.x <= to.x ? [from, to] : [to, from];
  const length = Math.hypot(right.x - left.x, right.y - left.y);
  const degrees = (Math.atan2(right.y - left.y, right.x - left.x) * 180) / Math.PI;
  const [start, end] = [RADIUS + 4, length - RADIUS - 4];
  const head = (node, x, back) => (isMutual || node === to ? `M${x + back} -4L${x} 0L${x + back} 4` : "");
  element.setAttribute("transform", `translate(${left.x} ${left.y}) rotate(${degrees})`);
  line.setAttribute("d", `M${start} 0H${end}${head(left, start, 6)}${head(right, end, -6)}`);
  // A steep edge runs through the caption of its upper node, so its label moves down.
  text.setAttribute("transform", `translate(${length / 2 + (RADIUS * (right.y - left.y)) / length} 3.5)`);
}
