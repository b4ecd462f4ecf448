// A drawing's viewport: fitting, zooming and panning.

const [MIN_SCALE, MAX_SCALE, MAX_FIT_SCALE] = [0.1, 3, 1.1];
const [MARGIN_X, MARGIN_Y] = [90, 56];
const KEY_STEP = 60;
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

export class Camera {
  scale = 1;
  #x = 0;
  #y = 0;
  #frame;
  #scene;

  constructor(frame, scene) {
    [this.#frame, this.#scene] = [frame, scene];
    frame.addEventListener("wheel", (event) => this.#onWheel(event), { passive: false });
    frame.addEventListener("keydown", (event) => this.#onKey(event));
    onDrag(frame, (dx, dy) => this.#pan(dx, dy));
  }

  fit(points) {
    const { width, height } = this.#frame.getBoundingClientRect();
    if (!points.length || !width) return;
    const [xs, ys] = [points.map(({ x }) => x), points.map(({ y }) => y)];
    const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
    this.scale = Math.min(MAX_FIT_SCALE, width / (right - left + 2 * MARGIN_X), height / (bottom - top + 2 * MARGIN_Y));
    [this.#x, this.#y] = [(width - (left + right) * this.scale) / 2, (height - (top + bottom) * this.scale) / 2];
    this.#pan(0, -10 * this.scale);
  }

  zoom(factor, x = this.#frame.clientWidth / 2, y = this.#frame.clientHeight / 2) {
    const change = Math.min(MAX_SCALE, Math.max(MIN_SCALE, this.scale * factor)) / this.scale;
    this.scale *= change;
    this.#pan((x - this.#x) * (1 - change), (y - this.#y) * (1 - change));
  }

  #pan(dx, dy) {
    this.#x += dx;
    this.#y += dy;
    this.#scene.setAttribute("transform", `translate(${this.#x} ${this.#y}) scale(${this.scale})`);
  }

  /** The plain wheel is left to the page. A pinch arrives as a wheel with Ctrl. */
  #onWheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { left, top } = this.#frame.getBoundingClientRect();
    this.zoom(Math.exp(-event.deltaY / 300), event.clientX - left, event.clientY - top);
  }

  #onKey(event) {
    const direction = ARROWS[event.key];
    if (!direction) return;
    event.preventDefault();
    this.#pan(...direction.map((sign) => sign * KEY_STEP));
  }
}

/** Calls `move` with each step in pixels, or `tap` if the pointer was let go where it went down. */
export function onDrag(element, move, tap = undefined) {
  element.addEventListener("pointerdown", (down) => {
    if (down.button) return;
    down.stopPropagation();
    element.setPointerCapture(down.pointerId);
    const drag = new AbortController();
    const on = (type, listener) => element.addEventListener(type, listener, { signal: drag.signal });
    let last = down;
    on("pointermove", (event) => {
      const [dx, dy] = [event.clientX - last.clientX, event.clientY - last.clientY];
      if (last === down && Math.hypot(dx, dy) < 4) return;
      last = event;
      move(dx, dy);
    });
    on("pointerup", () => last === down && tap?.());
    on("lostpointercapture", () => drag.abort());
  });
}
