const editor = acquireVsCodeApi();
const svg = document.querySelector("svg");

const MARGIN = 16;
const ZOOM_STEP = 1.25;
const [SMALLEST, LARGEST] = [0.05, 4];

/** Where the user has put the picture, or undefined while it is fitted. It outlasts a redraw. */
let placed = editor.getState()?.placed;

function fitted() {
  const { width, height } = svg.getBoundingClientRect();
  const [across, down] = [Number(svg.dataset.width), Number(svg.dataset.height)];
  const scale = Math.max(SMALLEST, Math.min(1, (width - 2 * MARGIN) / across, (height - 2 * MARGIN) / down));
  return { scale, x: (width - across * scale) / 2, y: MARGIN };
}

function place(where) {
  placed = where;
  editor.setState({ placed });
  const { scale, x, y } = placed ?? fitted();
  document.getElementById("picture").setAttribute("transform", `translate(${x} ${y}) scale(${scale})`);
  document.getElementById("scale").textContent = `${Math.round(scale * 100)}%`;
}

function pan(right, down) {
  const { scale, x, y } = placed ?? fitted();
  place({ scale, x: x + right, y: y + down });
}

/** The point under the pointer, or else the middle, stays where it is. */
function zoom(factor, pointer) {
  const box = svg.getBoundingClientRect();
  const [atX, atY] = pointer
    ? [pointer.clientX - box.x, pointer.clientY - box.y]
    : [box.width / 2, box.height / 2];
  const before = placed ?? fitted();
  const scale = Math.min(LARGEST, Math.max(SMALLEST, before.scale * factor));
  const ratio = scale / before.scale;
  place({ scale, x: atX - (atX - before.x) * ratio, y: atY - (atY - before.y) * ratio });
}

const KEYS = {
  "+": () => zoom(ZOOM_STEP),
  "=": () => zoom(ZOOM_STEP),
  "-": () => zoom(1 / ZOOM_STEP),
  0: () => place(undefined),
  ArrowLeft: () => pan(40, 0),
  ArrowRight: () => pan(-40, 0),
  ArrowUp: () => pan(0, 40),
  ArrowDown: () => pan(0, -40),
};

function listen() {
  for (const node of document.querySelectorAll("button[data-uid]")) {
    node.addEventListener("click", () => editor.postMessage(node.dataset.uid));
  }
  for (const button of document.querySelectorAll("button[data-key]")) {
    button.addEventListener("click", KEYS[button.dataset.key]);
  }
  addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || KEYS[event.key]?.());
  addEventListener("resize", () => place(placed));
  svg.addEventListener(
    "wheel",
    (event) => {
      event.preventDefault();
      // A pinch on a touchpad arrives as the wheel with Ctrl.
      if (event.ctrlKey || event.metaKey) {
        zoom(ZOOM_STEP ** (-event.deltaY / 100), event);
      } else {
        pan(-event.deltaX, -event.deltaY);
      }
    },
    { passive: false },
  );
  svg.addEventListener(
    "pointerdown",
    (event) => event.target.closest("button") || svg.setPointerCapture(event.pointerId),
  );
  svg.addEventListener(
    "pointermove",
    (event) => svg.hasPointerCapture(event.pointerId) && pan(event.movementX, event.movementY),
  );
}

if (svg) {
  listen();
  place(placed);
} else {
  document.querySelector("nav").remove();
}
