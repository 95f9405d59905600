/** The Sinks view: every dangerous operation by status, in the server's order, each with its reason. */
import { type ThemeIcon, window } from "vscode";
import { Debounced } from "../debounce";
import { opening } from "../places";
import type { Exposure, Sink, SinkStatus, WorkspaceSinks } from "../protocol";
import type { Server } from "../server";
import { readSinks } from "../sinks";
import { capitalised, fileName, inert, lineOf, oneLine } from "../words";
import { ERROR_ICON, icon, note, type Row, Tree } from "./tree";

const PAUSE_MS = 1000;

/** With more sinks than this, the reasons and the reached sinks start folded, so that the open ones are in sight. */
const FEW_SINKS = 8;

export const STATUSES: Record<SinkStatus, { icon: ThemeIcon; meaning: string }> = {
  reached: { icon: ERROR_ICON, meaning: "A claim says that input reaches each of these." },
  open: {
    icon: icon("question", "problemsWarningIcon.foreground"),
    meaning: "Claimant could neither find input that reaches these, nor prove them safe. The worst is first.",
  },
  reviewed: {
    icon: icon("eye"),
    meaning: "A person has reviewed these. A review lapses when the code on its trail changes.",
  },
  safe: { icon: icon("pass", "testing.iconPassed"), meaning: "Each of these is safe by a proof." },
};

const WHO_REACHES: Record<Exposure, string> = {
  anonymous: "anyone",
  unknown: "unknown access",
  user: "signed in",
  privileged: "privileged",
};

export class SinksView {
  private readonly reading = new Debounced(() => this.read(), PAUSE_MS);
  private readonly tree = new Tree();
  private readonly view = window.createTreeView("claimant.sinks", {
    treeDataProvider: this.tree,
    showCollapseAll: true,
  });

  constructor(private readonly server: Server) {
    server.sinksChanged.event(() => this.reading.later());
    server.healthChanged.event(() => this.refresh());
    this.view.onDidChangeVisibility(() => this.refresh());
  }

  dispose(): void {
    this.reading.cancel();
    this.view.dispose();
  }

  refresh(): Promise<void> {
    return this.reading.now();
  }

  /** A hidden view asks for nothing, and so costs a save nothing. */
  private async read(): Promise<void> {
    if (!this.view.visible) {
      return;
    }
    if (this.server.health !== "running") {
      return this.draw([], "");
    }
    this.view.message ||= "Listing the sinks…";
    try {
      const workspaces = await readSinks(this.server);
      this.draw(workspaces, workspaces.map((one) => messageOf(one, workspaces.length > 1)).join(" "));
    } catch (error) {
      // An empty view must not read as "no sinks".
      this.draw([], `The sinks could not be listed. ${error instanceof Error ? error.message : error}`);
    }
  }

  private draw(workspaces: WorkspaceSinks[], message: string): void {
    this.tree.show(workspaces, statusRows);
    this.view.message = inert(message) || undefined;
  }
}

function messageOf({ root, indexing, summary }: WorkspaceSinks, isOneOfSeveral: boolean): string {
  const said = indexing ? "Analysing…" : summary || "The analysis failed, so no sink is listed.";
  return (isOneOfSeveral ? `${fileName(root)}: ` : "") + said;
}

function statusRows({ root, counts, sinks }: WorkspaceSinks): Row[] {
  if (!counts) {
    return [];
  }
  const isMany = counts.reached + counts.open > FEW_SINKS;
  const closed = { reached: isMany, open: false, reviewed: true, safe: true };
  return (Object.keys(STATUSES) as SinkStatus[]).map((status) => ({
    // A new key makes VS Code take the new state when a group gets its first sink.
    key: `${status} ${counts[status] > 0}`,
    label: capitalised(status),
    description: `${counts[status]}`,
    tooltip: STATUSES[status].meaning,
    iconPath: STATUSES[status].icon,
    children: sinks.filter((sink) => sink.status === status).map((sink) => sinkRow(root, sink, isMany)),
    closed: closed[status],
  }));
}

/** Such as "SQL injection · critical · anyone". */
export const harmOf = ({ severity, title, exposure }: Sink) =>
  `${title} · ${severity}${exposure ? ` · ${WHO_REACHES[exposure]}` : ""}`;

function sinkRow(root: string, sink: Sink, closed: boolean): Row {
  const { file_path, start_line } = sink.location;
  const operation = oneLine(sink.operation);
  return {
    key: sink.id,
    label: lineOf(sink),
    description: [operation, harmOf(sink)].filter(Boolean).join(" · "),
    tooltip: [sink.reason, harmOf(sink), `${operation} at ${file_path}:${start_line}`.trim()].join("\n"),
    iconPath: STATUSES[sink.status].icon,
    command: opening(sink),
    contextValue: `sink ${sink.status}`,
    children: [reasonRow(sink)],
    closed,
    root,
    sink,
  };
}

function reasonRow(sink: Sink): Row {
  return sink.trail_end_at
    ? { ...note("debug-disconnect", sink.reason), command: opening(sink.trail_end_at) }
    : { ...note("law", sink.reason), command: opening(sink) };
}
