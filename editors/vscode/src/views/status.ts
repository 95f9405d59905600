/** The status bar: the claims or what has stopped them, the current flow, and its budget. */
import { Disposable, StatusBarAlignment, type StatusBarItem, ThemeColor, window } from "vscode";
import type { Costs } from "../costs";
import { currentPins, flowTitle, type Knowledge } from "../knowledge";
import { activeWorkspace } from "../places";
import type { WorkspaceClaims, WorkspaceEvidence } from "../protocol";
import type { Server } from "../server";
import { fileName, inert, oneLine } from "../words";
import { budgetWords } from "./budget";
import { summaryOf } from "./summary";

const TITLE_CHARACTERS = 30;

export function showStatus(server: Server, knowledge: Knowledge, costs: Costs): Disposable {
  const product = window.createStatusBarItem("product", StatusBarAlignment.Left, 3);
  const flow = window.createStatusBarItem("flow", StatusBarAlignment.Left, 2);
  const budget = window.createStatusBarItem("budget", StatusBarAlignment.Left, 1);
  const gaps = window.createStatusBarItem("gaps", StatusBarAlignment.Left, 0);
  gaps.name = "Claimant: Not Analysed";
  gaps.command = "claimant.claims.focus";
  product.name = "Claimant";
  flow.name = "Claimant Flow";
  flow.command = "claimant.ui.switchFlow";
  flow.tooltip = "Claimant: switch to another flow, or start one";
  budget.name = "Claimant Budget";
  budget.command = "claimant.ui.preview";

  function draw(): void {
    const workspace = activeWorkspace(knowledge.evidence);
    const { text, tooltip, command, background } = summaryOf(server, knowledge.claims);
    Object.assign(product, { text, tooltip, command });
    product.backgroundColor = background && new ThemeColor(`statusBarItem.${background}Background`);
    product.show();
    drawFlow(flow, workspace);
    drawBudget(budget, costs, workspace);
    drawGaps(gaps, knowledge.claims);
  }

  draw();
  const events = [
    server.healthChanged.event,
    server.installingChanged.event,
    knowledge.evidenceChanged.event,
    knowledge.claimsChanged.event,
    costs.changed.event,
    window.onDidChangeActiveTextEditor,
  ];
  return Disposable.from(product, flow, budget, gaps, ...events.map((event) => event(draw)));
}

function short(title: string): string {
  const characters = [...oneLine(title)];
  return inert(
    characters.slice(0, TITLE_CHARACTERS).join("") + (characters.length > TITLE_CHARACTERS ? "…" : ""),
  );
}

/** Until something is collected, there is no flow to speak of. */
function drawFlow(item: StatusBarItem, workspace?: WorkspaceEvidence): void {
  if (!workspace || workspace.flows.length + workspace.evidence.length === 0) {
    item.hide();
    return;
  }
  item.text = `$(pinned) ${workspace.flow ? short(flowTitle(workspace, workspace.flow)) : "No flow"}`;
  item.show();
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

function drawBudget(item: StatusBarItem, costs: Costs, workspace?: WorkspaceEvidence): void {
  const active = workspace ? currentPins(workspace).filter((pin) => pin.state === "active") : [];
  if (!workspace || active.length === 0) {
    item.hide();
    return;
  }
  const { text, tooltip, isWarning } = budgetWords(active, costs.ofPrompt(workspace));
  item.text = text;
  item.tooltip = tooltip;
  item.backgroundColor = isWarning ? new ThemeColor("statusBarItem.warningBackground") : undefined;
  item.show();
}
