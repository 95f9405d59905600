/** The status bar: the current flow and its budget, or what is wrong with the server. */
import { Disposable, StatusBarAlignment, type StatusBarItem, ThemeColor, window } from "vscode";
import { currentPins, type Knowledge } from "../knowledge";
import { activeWorkspace } from "../places";
import type { WorkspaceEvidence } from "../protocol";
import type { Server } from "../server";
import { counted, inert, isStale, oneLine } from "../words";

const TITLE_CHARACTERS = 30;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

export function showStatus(server: Server, knowledge: Knowledge): Disposable {
  const flow = window.createStatusBarItem("flow", StatusBarAlignment.Left, 2);
  const budget = window.createStatusBarItem("budget", StatusBarAlignment.Left, 1);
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
  }

  draw();
  const events = [
    server.healthChanged.event,
    knowledge.evidenceChanged.event,
    window.onDidChangeActiveTextEditor,
  ];
  return Disposable.from(flow, budget, ...events.map((event) => event(draw)));
}

function short(title: string): string {
  const characters = [...oneLine(title)];
  return inert(
    characters.slice(0, TITLE_CHARACTERS).join("") + (characters.length > TITLE_CHARACTERS ? "…" : ""),
  );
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
