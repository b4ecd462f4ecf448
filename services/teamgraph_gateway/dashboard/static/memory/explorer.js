// The graph around a hit. A click on a node shows what it holds and adds its neighbours.

import { Canvas } from "../graph/canvas.js";
import { fill, h } from "../ui/dom.js";
import { capitalize, humanize, pluralize } from "../ui/format.js";
import { button, card, definitions, empty, notice } from "../ui/parts.js";
import { isTimestamp, relativeTime } from "../ui/time.js";
import { coloredBadge, labelHue } from "./kinds.js";

const NEIGHBOURS_PER_CLICK = 12;
const MAX_NODES = 250;

export class Explorer {
  #live;
  #canvas;
  #latest = 0;
  #drawing = h("div.explorer", empty("memory", "Nothing is open", "Choose a hit to see what it is connected to."));
  #inspector = h("div.inspector", { "aria-live": "polite" });
  #size = h("small");

  constructor(live) {
    this.#live = live;
    this.element = card("Graph", [this.#drawing, this.#inspector], this.#size);
  }

  /** Begins a new drawing around a node. */
  start(id, { reveal = true } = {}) {
    this.#canvas = new Canvas("Nodes and relationships", (clicked) => this.#expand(clicked));
    fill(this.#drawing, this.#canvas.element);
    if (reveal) this.#drawing.scrollIntoView({ block: "nearest" });
    this.#expand(id);
  }

  async #expand(id) {
    const [canvas, requestId] = [this.#canvas, ++this.#latest];
    const args = { id, limit: NEIGHBOURS_PER_CLICK, known: [...canvas.nodes.keys()] };
    const reply = await this.#live.read("memory_neighbourhood", args).catch((error) => ({ error }));
    const isFull = canvas.nodes.size >= MAX_NODES;
    if (!reply.error)
      canvas.add([reply.node, ...(isFull ? [] : reply.neighbours)].map(asNode), reply.edges.map(asEdge), id);
    if (requestId !== this.#latest) return;
    canvas.choose(id);
    this.#size.textContent = pluralize(canvas.nodes.size, "node");
    fill(this.#inspector, reply.error ? notice(reply.error.message, "bad") : this.#details(reply, isFull));
  }

  #details({ node, more }, isFull) {
    const properties = Object.entries(node.properties).map(asDefinition);
    return [
      isFull && notice(`The drawing holds ${MAX_NODES} nodes at most. Start again from here to go on.`),
      h(
        "header",
        coloredBadge(node.label, labelHue(node.label)),
        h("strong", node.caption),
        more && !isFull && button("More neighbours", () => this.#expand(node.id), { key: "more" }),
        button("Start from here", () => this.start(node.id), { key: "start" }),
      ),
      node.text && h(node.path ? "pre.excerpt" : "p.prose", node.text),
      definitions(properties),
    ];
  }
}

const asDefinition = ([name, value]) => [capitalize(humanize(name)), isTimestamp(value) ? relativeTime(value) : value];

const asNode = ({ id, label, caption }) => ({
  id,
  caption: caption || label,
  note: humanize(label),
  hue: labelHue(label),
});

const asEdge = ({ source, target, type, guess }) => ({ source, target, label: humanize(type), isDashed: guess });
