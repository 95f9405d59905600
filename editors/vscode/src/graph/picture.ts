/** The relation graph as SVG, with its sources at the top. Whatever a user wrote passes through `text`. */
import { type EdgeLabel, Graph as Layout, layout } from "@dagrejs/dagre";
import type { Graph, Pin } from "../protocol";
import { isStale, shortPlace } from "../words";

const NODE = { width: 260, height: 68 };
const EDGE_LABEL = { width: 84, height: 16 };
const GAP = 24;

type Node = Graph["nodes"][number];

const text = (value: string) => value.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

export function draw(graph: Graph, pins: Pin[]): string {
  if (graph.nodes.length === 0) {
    return "<p>There is no evidence to draw. Select some code, and add it as evidence.</p>";
  }
  const stale = new Map(pins.filter(isStale).map((pin) => [pin.uid, pin.anchor.status]));
  // Indexes name the nodes, since a uid is whatever an evidence file says, `__proto__` included.
  const names = new Map(graph.nodes.map(({ uid }, index) => [uid, `n${index}`]));
  const plan = planOf(graph, names);
  const { width = 0, height = 0 } = plan.nodeCount() ? plan.graph() : {};
  const related = graph.nodes.filter(({ uid }) => plan.hasNode(names.get(uid) ?? ""));

  // The layout would put these in one row, which a fitted picture makes too small to read.
  const loose = graph.nodes.filter((node) => !related.includes(node));
  const [across, down] = [NODE.width + GAP, NODE.height + GAP];
  const columns = Math.max(Math.floor(width / across), Math.ceil(Math.sqrt(loose.length) / 2), 1);
  const top = height + (related.length && loose.length ? 2 * GAP : 0);
  const whole = {
    width: Math.max(width, Math.min(columns, loose.length) * across - GAP),
    height: loose.length ? top + Math.ceil(loose.length / columns) * down - GAP : height,
  };

  const parts = [
    ...plan.edges().map((edge) => drawEdge(plan.edge(edge), edge.name ?? "")),
    ...related.map((node) => {
      const { x = 0, y = 0 } = plan.node(names.get(node.uid) ?? "");
      return drawNode(node, x - NODE.width / 2, y - NODE.height / 2, stale.get(node.uid));
    }),
    related.length && loose.length ? `<text class="caption" y="${top - 8}">Not related</text>` : "",
    ...loose.map((node, index) =>
      drawNode(
        node,
        (index % columns) * across,
        top + Math.floor(index / columns) * down,
        stale.get(node.uid),
      ),
    ),
  ];
  const hint = related.length
    ? ""
    : "<p>No pin is related to another yet. Right-click one in the Evidence view.</p>";
  return `${hint}<svg data-width="${whole.width}" data-height="${whole.height}" role="group" aria-label="Relations between pins">
    <marker id="arrow" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="6" markerHeight="6" orient="auto">
      <path d="M0 0 10 5 0 10z"/>
    </marker>
    <g id="picture">${parts.join("")}</g>
  </svg>`;
}

function planOf({ edges }: Graph, names: Map<string, string>): Layout {
  const plan = new Layout({ multigraph: true });
  plan.setGraph({ rankdir: "TB", nodesep: GAP, ranksep: 44 });
  for (const edge of edges) {
    const [from, to] = [names.get(edge.from), names.get(edge.to)];
    if (from && to) {
      plan.setNode(from, { ...NODE });
      plan.setNode(to, { ...NODE });
      plan.setEdge(from, to, { ...EDGE_LABEL, labelpos: "c", words: edge.label }, edge.relation);
    }
  }
  if (plan.nodeCount()) {
    layout(plan);
  }
  return plan;
}

function drawEdge({ points = [], x, y, words }: EdgeLabel, relation: string): string {
  return `<g class="edge" data-relation="${text(relation)}">
    <polyline points="${points.map((point) => `${point.x},${point.y}`).join(" ")}" marker-end="url(#arrow)"/>
    <text x="${x}" y="${y}">${text(`${words}`)}</text>
  </g>`;
}

function drawNode(node: Node, x: number, y: number, staleness = ""): string {
  const isOn = node.state === "active";
  const facts = [shortPlace(node), `E${node.evidence_id}`, isOn ? "" : node.state, staleness];
  const classes = `node ${isOn ? "" : "off"} ${staleness ? "stale" : ""}`;
  return `<foreignObject x="${x}" y="${y}" width="${NODE.width}" height="${NODE.height}">
    <button class="${classes}" data-uid="${text(node.uid)}" title="${text(`${node.label}\n${node.place}`)}">
      <span>${text(node.label)}</span><small>${text(facts.filter(Boolean).join(" · "))}</small>
    </button>
  </foreignObject>`;
}
