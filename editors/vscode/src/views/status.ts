/** The status bar: the current flow and its budget, or what is wrong with the server. */
import { Disposable, StatusBarAlignment, type StatusBarItem, ThemeColor, window } from "vscode";
import { currentPins, type Knowledge } from "../knowledge";
import { activeWorkspace } from "../places";
import type { WorkspaceClaims, WorkspaceEvidence } from "../protocol";
import type { Server } from "../server";
import { counted, fileName, inert, isStale, oneLine } from "../words";

const TITLE_CHARACTERS = 30;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function showStatus(server: Server, knowledge: Knowledge): Disposable {
  const flow = window.createStatusBarItem("flow", StatusBarAlignment.Left, 2);
  const budget = window.createStatusBarItem("budget", StatusBarAlignment.Left, 1);
  const gaps = window.createStatusBarItem("gaps", StatusBarAlignment.Left, 0);
  gaps.name = "Claimant: Not Analysed";
  gaps.command = "claimant.claims.focus";
  flow.name = "Claimant Flow";
  budget.name = "Claimant Budget";
  budget.command = "claimant.ui.preview";

  function draw(): void {
    const workspace = activeWorkspace(knowledge.evidence);
    const isDown = server.health === "missing" || server.health === "stopped";
    flow.backgroundColor = isDown ? new ThemeColor("statusBarItem.errorBackground") : undefined;
    flow.command = isDown ? "claimant.ui.restart" : "claimant.ui.switchFlow";
    flow.tooltip = isDown ? "Start Claimant's server" : "Claimant: switch to another flow, or start one";
    if (isDown) {
      flow.text = `$(error) Claimant: server ${server.health}`;
    } else if (server.health === "starting") {
      flow.text = "$(loading~spin) Claimant";
    } else {
      flow.text = `$(pinned) ${workspace?.flow ? short(knowledge.flowTitle(workspace.root, workspace.flow)) : "No flow"}`;
    }
    flow.show();
    drawBudget(budget, knowledge, workspace);
    drawGaps(gaps, knowledge.claims);
  }

  draw();
  const events = [
    server.healthChanged.event,
    knowledge.evidenceChanged.event,
    knowledge.claimsChanged.event,
    window.onDidChangeActiveTextEditor,
  ];
  return Disposable.from(flow, budget, gaps, ...events.map((event) => event(draw)));
}

function short(title: string): string {
  const characters = [...oneLine(title)];
  return inert(
    characters.slice(0, TITLE_CHARACTERS).join("") + (characters.length > TITLE_CHARACTERS ? "…" : ""),
  );
}

function drawGaps(item: StatusBarItem, workspaces: WorkspaceClaims[]): void {
  const incomplete = workspaces.filter(({ gaps }) => gaps.length > 0);
  const [first, ...others] = new Map(
    incomplete.flatMap(({ gaps }) => gaps).map((gap) => [gap.uri, gap]),
  ).values();
  if (!first) {
    item.hide();
    return;
  }
  const more = others.length > 0 ? ` and ${others.length} more` : "";
  item.text = `$(warning) ${short(fileName(first.file_path))}${more} not analysed`;
  item.tooltip = `Claimant: ${incomplete.map(({ summary }) => summary).join(" ")}`;
  item.show();
}

function drawBudget(item: StatusBarItem, knowledge: Knowledge, workspace?: WorkspaceEvidence): void {
  const active = workspace ? currentPins(workspace).filter((pin) => pin.state === "active") : [];
  if (!workspace || active.length === 0) {
    item.hide();
    return;
  }
  const tokens = knowledge.tokens(workspace.root, active);
  const stale = active.filter(isStale).length;
  const limit = workspace.budget ? ` / ${compact.format(workspace.budget)}` : "";
  const cost = tokens === undefined ? "" : `${compact.format(tokens)}${limit} tokens`;
  const isOver = Boolean(workspace.budget && tokens && tokens > workspace.budget);
  item.text = [counted(active.length, "pin"), stale ? `${stale} stale` : "", cost]
    .filter(Boolean)
    .join(" · ");
  item.tooltip =
    "Claimant: the tokens of the active pins. The prompt adds the task and claims. Click to preview it.";
  item.backgroundColor = isOver ? new ThemeColor("statusBarItem.warningBackground") : undefined;
  item.show();
}
