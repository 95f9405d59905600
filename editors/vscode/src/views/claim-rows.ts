/** The row of a claim, with its path and advice under it. The Claims and Routes views share it. */
import { type FileDecoration, type FileDecorationProvider, ThemeColor, Uri } from "vscode";
import { opening } from "../places";
import type { Claim, Gap, Step, Verdict } from "../protocol";
import { counted, fileName, lineOf, oneLine } from "../words";
import { icon, LEVEL_ICONS, note, type Row, WARNING_ICON } from "./tree";

/** With more rows than this, what is under them starts folded. */
export const FEW_ROWS = 5;

const BADGE_SCHEME = "claimant-badge";
const VERDICT_SIGNS: Record<Verdict["type"], string> = { accept: "✓", reject: "✕", modify: "±", defer: "↷" };

/** A badge stays in sight however narrow the side bar is, and the dimmed rows show how far one has got. */
export const claimBadges: FileDecorationProvider = {
  provideFileDecoration({ scheme, path: severity, query: verdict }): FileDecoration | undefined {
    const sign = VERDICT_SIGNS[verdict as Verdict["type"]] ?? "";
    const color = sign ? new ThemeColor("descriptionForeground") : undefined;
    return scheme === BADGE_SCHEME ? { badge: sign + severity.charAt(0).toUpperCase(), color } : undefined;
  },
};

export const isOwn = (claim: Claim) => Boolean(claim.claimants[0]?.startsWith("person:"));

/** A baselined claim is known debt, and a rejected one can be accepted after all. */
export const takesVerdicts = ({ fate }: Claim) =>
  fate === "stands" || fate === "baseline" || fate === "rejected";

export function claimRow(root: string, claim: Claim, closed: boolean): Row {
  const { verdict, fate } = claim;
  const isLive = fate === "stands" || fate === "baseline";
  const facts = isLive
    ? [lineOf(claim), verdict?.label, claim.severity, claim.confidence_basis, oneLine(claim.message)]
    : [lineOf(claim), oneLine(verdict?.reason ?? "") || claim.claimants.join(", ")];
  const traits = [
    isLive ? "claim" : `apart ${fate}`,
    verdict && "judged",
    claim.page_uri && "documented",
    claim.cwe_uri && "cwe",
    claim.claimants.some((claimant) => claimant.startsWith("person:")) && "own",
  ];
  return {
    key: claim.id,
    label: oneLine(claim.title),
    description: facts.filter(Boolean).join(" · "),
    tooltip: tooltip(claim),
    iconPath: fate === "stands" ? LEVEL_ICONS[claim.level] : icon("circle-small", "descriptionForeground"),
    resourceUri: Uri.from({ scheme: BADGE_SCHEME, path: claim.severity, query: verdict?.type }),
    command: opening(claim),
    contextValue: traits.filter(Boolean).join(" "),
    children: isLive ? grounds(claim) : reasons(claim),
    closed,
    root,
    claim,
  };
}

function grounds(claim: Claim): Row[] {
  const paths: Row[] = claim.paths.map((path, index) => ({
    key: `path ${index}`,
    label: `Path ${index + 1}`,
    description: path[0]?.note,
    children: path.map(stepRow),
    closed: index > 0,
  }));
  return [
    ...(claim.verdict?.reason ? [note("comment", verdictSentence(claim.verdict))] : []),
    ...(paths.length === 1 ? (paths[0]?.children ?? []) : paths),
    ...(claim.grounds.length
      ? [{ key: "grounds", label: "Grounds", children: claim.grounds.map(stepRow) }]
      : []),
    ...claim.proof_obligation.unknowns.map((unknown) => note("question", unknown)),
    ...(claim.advice ? [note("lightbulb", claim.advice.advice)] : []),
  ];
}

function reasons({ fate, why_apart, proof_obligation }: Claim): Row[] {
  const assumptions = fate === "refuted" ? proof_obligation.assumptions : [];
  return [
    note("law", (why_apart ?? "").replace(/^Refuted: /, "")),
    ...assumptions.map((assumption) => note("dash", `Assumes: ${assumption}`)),
  ];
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

const verdictSentence = ({ label, user_id, reason }: Verdict) =>
  label + (user_id ? ` by ${user_id}` : "") + (reason ? `: ${reason}` : "");

function tooltip(claim: Claim): string {
  return [
    `${claim.title} at ${claim.place}`,
    claim.message,
    `Severity: ${claim.severity}. Basis: ${claim.confidence_basis}. Claimed by ${claim.claimants.join(", ")}.`,
    claim.verdict ? verdictSentence(claim.verdict) : claim.why_apart,
  ]
    .filter(Boolean)
    .join("\n");
}

export function gapsRow(gaps: Gap[]): Row {
  return {
    key: "gaps",
    label: "Not analysed",
    description: counted(new Set(gaps.map((gap) => gap.uri)).size, "file"),
    iconPath: WARNING_ICON,
    children: gaps.map((gap) => ({
      key: gap.uri,
      label: gap.file_path,
      description: oneLine(gap.reason),
      tooltip: gap.reason,
      command: opening(gap),
    })),
    closed: gaps.length > FEW_ROWS,
  };
}
