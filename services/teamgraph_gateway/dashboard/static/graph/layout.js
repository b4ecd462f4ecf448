// A force-directed layout: nodes repel each other, edges act as springs, and the movement cools to a stop.

const EDGE_LENGTH = 140;
const REPULSION = 26_000;
const SPRING = 0.06;
// Weaker sideways, because the drawing is wider than it is high.
const [GRAVITY_X, GRAVITY_Y] = [0.004, 0.014];
const ITERATIONS = 220;
const MAX_STEP = 24;
// Captions are wide, so nodes need more room beside each other than above.
const X_STRETCH = 1.45;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));

/** Gives each new node `x` and `y`, starting near `around`. The others move little, so the reader keeps their place. */
export function arrange(nodes, edges, around = undefined) {
  const origin = around?.x === undefined ? { x: 0, y: 0 } : around;
  const bodies = new Map();
  let placed = 0;
  for (const node of nodes) {
    const isNew = node.x === undefined;
    const [distance, angle] = isNew ? [40 * Math.sqrt(++placed), placed * GOLDEN_ANGLE] : [0, 0];
    const start = isNew ? origin : node;
    const [x, y] = [start.x / X_STRETCH + distance * Math.cos(angle), start.y + distance * Math.sin(angle)];
    bodies.set(node, { x, y, mobility: node.isPinned ? 0 : isNew ? 1 : 0.3 });
  }
  const all = [...bodies.values()];
  const springs = edges.map(({ from, to }) => [bodies.get(from), bodies.get(to)]);
  for (let round = placed ? ITERATIONS : 0; round > 0; round--) step(all, springs, round / ITERATIONS);
  for (const [node, { x, y }] of bodies) Object.assign(node, { x: x * X_STRETCH, y });
}

function step(bodies, springs, temperature) {
  for (const body of bodies) [body.fx, body.fy] = [-GRAVITY_X * body.x, -GRAVITY_Y * body.y];
  for (let i = 0; i < bodies.length; i++) {
    for (let j = 0; j < i; j++) pull(bodies[i], bodies[j], repulsion);
  }
  for (const [a, b] of springs) pull(a, b, tension);
  for (const body of bodies) {
    const scale = body.mobility * Math.min(2, (MAX_STEP * temperature) / (Math.hypot(body.fx, body.fy) || 1));
    body.x += body.fx * scale;
    body.y += body.fy * scale;
  }
}

const repulsion = (distance) => -REPULSION / distance ** 2;
const tension = (distance) => SPRING * (distance - EDGE_LENGTH);

function pull(a, b, force) {
  const dx = b.x - a.x;
  const dy = b.y - a.y;
  const distance = Math.sqrt(dx * dx + dy * dy) || 1;
  const strength = force(distance) / distance;
  a.fx += dx * strength;
  a.fy += dy * strength;
  b.fx -= dx * strength;
  b.fy -= dy * strength;
}
