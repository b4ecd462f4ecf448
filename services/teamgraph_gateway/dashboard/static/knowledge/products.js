// The product map.

import { Canvas } from "../graph/canvas.js";
import { h } from "../ui/dom.js";
import { pluralize } from "../ui/format.js";
import { card, empty, facts, lines } from "../ui/parts.js";
import { expandableList, region } from "../ui/region.js";

const [GATED_HUE, PLAIN_HUE] = [25, 275];

export function productsCard(live) {
  const list = expandableList("relations", 3);
  const body = region([live.source("product_map")], ({ products, relations }) => {
    if (!products.length) return empty("projects", "No products yet", "They appear as rules and decisions name them.");
    const canvas = new Canvas("Products and how they connect");
    canvas.add(
      products.map(node),
      relations.map(({ from, to, relationship }) => ({ source: from, target: to, label: relationship })),
    );
    return [h("div.product-map", canvas.element), list(relations, line)];
  });
  return card("Product map", body);
}

const node = ({ name, rules, gates }) => ({
  id: name,
  caption: name,
  note: gates ? `${pluralize(rules, "rule")}, ${pluralize(gates, "gate")}` : pluralize(rules, "rule"),
  hue: gates ? GATED_HUE : PLAIN_HUE,
});

const line = ({ from, to, relationship, detail }) =>
  h("div.row", lines(`${from} → ${to}`, facts(relationship, detail)));
