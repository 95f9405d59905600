/** The Claims view: standing claims by cause or by file, then the suppressed ones with their reasons. */
import { type Disposable, ThemeIcon, Uri, window } from "vscode";
import { groupsByClaim, type Knowledge } from "../knowledge";
import { opening } from "../places";
import type { Claim, Gap, Group, Step, WorkspaceClaims } from "../protocol";
import { counted, fileName, isRejected, lineOf, oneLine } from "../words";
import { icon, type Row, Tree } from "./tree";

/** With more claims than this, paths start folded. */
const FEW_CLAIMS = 5;

export const BASIS_ICONS = {
  proven: icon("error", "problemsErrorIcon.foreground"),
  inferred: icon("warning", "problemsWarningIcon.foreground"),
  heuristic: icon("info", "problemsInfoIcon.foreground"),
  unknown: icon("question"),
};

export function showClaims(knowledge: Knowledge): Disposable {
  const tree = new Tree();
  const view = window.createTreeView("claimant.claims", { treeDataProvider: tree, showCollapseAll: true });
  knowledge.claimsChanged.event(() => {
    const workspaces = knowledge.claims;
    const standing = workspaces.flatMap(({ claims }) => claims.filter((claim) => !claim.suppressed)).length;
    tree.show(workspaces, (workspace) => rowsOf(workspace, standing > FEW_CLAIMS));
    view.badge = { value: standing, tooltip: counted(standing, "standing claim") };
    // The summary names what was not analysed, so an empty view never reads as "clean".
    view.message = workspaces.map((one) => messageOf(one, workspaces.length > 1)).join(" ") || undefined;
  });
  return view;
}

function messageOf({ root, indexing, summary, unknowns }: WorkspaceClaims, isOneOfSeveral: boolean): string {
  return (
    (isOneOfSeveral ? `${fileName(root)}: ` : "") + (indexing ? "Analysing…" : summary || unknowns.join(" "))
  );
}

/** A group or a file takes the place of its worst claim. */
function standingRows({ root, claims, groups }: WorkspaceClaims, closed: boolean): Row[] {
  const groupOf = groupsByClaim(groups);
  const parents = new Map<string, Row>();
  for (const claim of claims.filter((one) => !one.suppressed)) {
    const group = groupOf.get(claim.id);
    const key = group?.id ?? claim.uri;
    const parent = parents.get(key) ?? (group ? groupRow(root, group, claim) : fileRow(claim));
    parents.set(key, parent);
    parent.children?.push(group ? placedRow(root, claim) : standingRow(root, claim, closed));
  }
  return [...parents.values()];
}

function rowsOf(workspace: WorkspaceClaims, closed: boolean): Row[] {
  const { root, claims, gaps, problems } = workspace;
  const suppressed = claims
    .filter((claim) => claim.suppressed)
    .map((claim) => suppressedRow(root, claim, closed));
  const refuted = suppressed.filter((row) => isRefuted(row.claim));
  const others = suppressed.filter((row) => !isRefuted(row.claim));
  const sections: Row[] = [
    gapsRow(gaps),
    {
      key: "refuted",
      label: "Refuted",
      iconPath: icon("pass", "testing.iconPassed"),
      children: refuted,
      closed,
    },
    {
      key: "suppressed",
      label: "Otherwise suppressed",
      iconPath: icon("eye-closed"),
      children: others,
      closed: true,
    },
  ];
  const filled = sections.filter((section) => section.children?.length);
  return [
    ...problems.map((problem) => note("warning", problem)),
    ...standingRows(workspace, closed),
    ...filled.map((section) => ({ ...section, description: `${section.children?.length}` })),
  ];
}

const isRefuted = (claim?: Claim) => claim?.suppression_reason?.startsWith("Refuted");

function fileRow({ uri, location: { file_path } }: Claim): Row {
  const label = fileName(file_path);
  const description = file_path.slice(0, -label.length).replace(/\/$/, "");
  return {
    key: uri,
    label,
    description,
    resourceUri: Uri.parse(uri),
    iconPath: ThemeIcon.File,
    children: [],
  };
}

function groupRow(root: string, group: Group, worst: Claim): Row {
  const count = counted(group.claim_ids.length, "claim");
  return {
    key: group.id,
    label: `${count}: ${oneLine(group.message)}`,
    tooltip: `${count} with one cause: ${group.message}\n${group.location.file_path}:${group.location.start_line}`,
    iconPath: BASIS_ICONS[worst.confidence_basis],
    command: opening(group),
    contextValue: "group",
    children: [],
    closed: group.claim_ids.length > FEW_CLAIMS,
    root,
    group,
  };
}

export function gapsRow(gaps: Gap[]): Row {
  return {
    key: "gaps",
    label: "Not analysed",
    iconPath: BASIS_ICONS.inferred,
    children: gaps.map(gapRow),
    closed: gaps.length > FEW_CLAIMS,
  };
}

function gapRow(gap: Gap): Row {
  return {
    key: gap.uri,
    label: gap.file_path,
    description: oneLine(gap.reason),
    tooltip: gap.reason,
    command: opening(gap),
  };
}

/** For a claim whose parent row is not its file. */
export function placedRow(root: string, claim: Claim): Row {
  const row = standingRow(root, claim, true);
  return { ...row, description: `${lineOf(claim)} · ${row.description}` };
}

function standingRow(root: string, claim: Claim, closed: boolean): Row {
  const paths: Row[] = claim.paths.map((path, index) => ({
    key: `path ${index}`,
    label: `Path ${index + 1}`,
    description: path[0]?.note,
    children: path.map(stepRow),
    closed: index > 0,
  }));
  const grounds = claim.grounds.length
    ? [{ key: "grounds", label: "Grounds", children: claim.grounds.map(stepRow) }]
    : [];
  const advice = claim.advice ? [note("lightbulb", claim.advice.advice)] : [];
  const unknowns = claim.proof_obligation.unknowns.map((unknown) => note("question", unknown));
  return {
    key: claim.id,
    label: claim.type,
    description: `${claim.confidence_basis} · ${oneLine(claim.message)}`,
    tooltip: tooltip(claim),
    iconPath: BASIS_ICONS[claim.confidence_basis],
    command: opening(claim),
    contextValue: claim.claimants.some((claimant) => claimant.startsWith("person:")) ? "claim own" : "claim",
    children: [
      ...(paths.length === 1 ? (paths[0]?.children ?? []) : paths),
      ...grounds,
      ...unknowns,
      ...advice,
    ],
    closed,
    root,
    claim,
  };
}

function stepRow(step: Step, index: number): Row {
  return {
    key: `step ${index}`,
    label: `${index + 1}. ${fileName(step.file_path)}:${step.line}`,
    description: oneLine(step.note),
    tooltip: `${step.file_path}:${step.line}\n${step.note}`,
    command: opening(step),
  };
}

function suppressedRow(root: string, claim: Claim, closed: boolean): Row {
  const reason = (claim.suppression_reason ?? "").replace(/^Refuted: /, "");
  const assumptions = isRefuted(claim) ? claim.proof_obligation.assumptions : [];
  return {
    key: claim.id,
    label: lineOf(claim),
    description: `${claim.claimants.join(", ")} · ${claim.type}`,
    resourceUri: Uri.parse(claim.uri),
    iconPath: ThemeIcon.File,
    tooltip: tooltip(claim),
    command: opening(claim),
    contextValue: isRejected(claim) ? "rejected" : undefined,
    children: [
      note("law", reason),
      ...assumptions.map((assumption) => note("dash", `Assumes: ${assumption}`)),
    ],
    closed: closed || !isRefuted(claim),
    root,
    claim,
  };
}

export function note(symbol: string, text: string): Row {
  return { key: text, label: oneLine(text), tooltip: text, iconPath: icon(symbol) };
}

function tooltip(claim: Claim): string {
  const { assumptions, broken_if } = claim.proof_obligation;
  return [
    claim.message,
    `${claim.type}: ${claim.confidence_basis}, ${claim.severity}. Claimed by ${claim.claimants.join(", ")}.`,
    ...(claim.suppression_reason ? [claim.suppression_reason] : []),
    ...assumptions.map((assumption) => `Assumes: ${assumption}`),
    ...broken_if.map((condition) => `Broken if: ${condition}`),
  ].join("\n");
}
