/** The relation graph as SVG. Whatever a user wrote passes through `text`. */
import { type EdgeLabel, Graph as Layout, layout, type NodeLabel } from "@dagrejs/dagre";
import type { Graph, Pin } from "../protocol";
import { isStale, placeOf, reasonOf } from "../words";

const NODE = { width: 240, height: 68 };
const EDGE_LABEL = { width: 84, height: 16 };
const MARGIN = 16;

const text = (value: string) => value.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

export function draw(graph: Graph, pins: Pin[]): string {
  const placed = new Map(pins.map((pin) => [pin.uid, pin]));
  const drawn = graph.nodes.flatMap((node) => placed.get(node.uid) ?? []);
  if (drawn.length === 0) {
    return "<p>There is no evidence to draw. Select some code, and add it as evidence.</p>";
  }
  const plan = new Layout({ multigraph: true });
  plan.setGraph({ rankdir: "TB", nodesep: 24, ranksep: 56, marginx: MARGIN, marginy: MARGIN });
  // Indexes name the nodes, since a uid is whatever an evidence file says, `__proto__` included.
  const names = new Map(drawn.map((pin, index) => [pin.uid, `n${index}`]));
  for (const name of names.values()) {
    plan.setNode(name, { ...NODE });
  }
  // Any relation implies `relates_to`, which is therefore drawn last, and only between pins not yet joined.
  const isLoose = (edge: { relation: string }) => Number(edge.relation === "relates_to");
  for (const { source, target, relation } of graph.edges.toSorted((a, b) => isLoose(a) - isLoose(b))) {
    const [from, to] = [names.get(source), names.get(target)];
    if (from && to && !(relation === "relates_to" && plan.nodeEdges(from, to)?.length)) {
      plan.setEdge(from, to, { ...EDGE_LABEL, labelpos: "c" }, relation);
    }
  }
  layout(plan);

  const { width, height } = plan.graph();
  const hint = plan.edgeCount()
    ? ""
    : "<p>No pin is related to another yet. Right-click one in the Evidence view.</p>";
  return `${hint}<svg width="${width}" height="${height}" role="group" aria-label="Relations between pins">
    <marker id="arrow" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="6" markerHeight="6" orient="auto">
      <path d="M0 0 10 5 0 10z"/>
    </marker>
    ${plan
      .edges()
      .map((edge) => drawEdge(plan.edge(edge), edge.name ?? ""))
      .join("")}
    ${drawn.map((pin) => drawNode(plan.node(names.get(pin.uid) ?? ""), pin)).join("")}
  </svg>`;
}

function drawEdge({ points = [], x, y }: EdgeLabel, relation: string): string {
  return `<g class="edge" data-relation="${text(relation)}">
    <polyline points="${points.map((point) => `${point.x},${point.y}`).join(" ")}" marker-end="url(#arrow)"/>
    <text x="${x}" y="${y}">${text(relation.replace("_", " "))}</text>
  </g>`;
}

function drawNode({ x = 0, y = 0, width, height }: NodeLabel, pin: Pin): string {
  const marks = [pin.state === "active" ? "" : pin.state, pin.anchor.status === "changed" ? "changed" : ""];
  const heading = [`E${pin.evidence_id}`, placeOf(pin), ...marks].filter(Boolean).join(" · ");
  const classes = `node ${pin.state === "active" ? "" : "off"} ${isStale(pin) ? "stale" : ""}`;
  return `<foreignObject x="${x - width / 2}" y="${y - height / 2}" width="${width}" height="${height}">
    <button class="${classes}" data-uid="${text(pin.uid)}" title="${text(reasonOf(pin))}">
      <strong>${text(heading)}</strong><span>${text(reasonOf(pin))}</span>
    </button>
  </foreignObject>`;
}
