/** The Claims view: the server's sections, worst first, and then the claims that are set apart. */
import { commands, Disposable, window } from "vscode";
import type { Knowledge } from "../knowledge";
import { PREFIX } from "../messages";
import { opening } from "../places";
import type { Claim, ClaimsOptions, Fate, Section, WorkspaceClaims } from "../protocol";
import { counted, fileName, inert, oneLine } from "../words";
import { claimBadges, claimRow, FEW_ROWS, gapsRow } from "./claim-rows";
import { ERROR_ICON, icon, LEVEL_ICONS, note, type Row, Tree } from "./tree";

/** A longer section starts folded unless it is the first, so that those below it are in sight. */
const LONG_SECTION = 25;

const FATE_ICONS: Partial<Record<Fate, string>> = {
  rejected: "circle-slash",
  baseline: "history",
  refuted: "pass",
  superseded: "layers",
};

export class ClaimsView {
  private readonly tree = new Tree();
  private readonly view = window.createTreeView("claimant.claims", {
    treeDataProvider: this.tree,
    showCollapseAll: true,
    canSelectMany: true,
  });
  private readonly parts = Disposable.from(this.view, window.registerFileDecorationProvider(claimBadges));

  constructor(private readonly knowledge: Knowledge) {
    knowledge.claimsChanged.event(() => this.draw());
  }

  dispose(): void {
    this.parts.dispose();
  }

  get selection(): readonly Row[] {
    return this.view.selection;
  }

  /** The focus stays in the editor, and a side bar that is closed stays closed. */
  async select(root: string, { id }: Claim): Promise<void> {
    const row = this.tree.find((one) => one.root === root && one.claim?.id === id);
    if (row && this.view.visible) {
      await this.view.reveal(row).then(undefined, () => undefined);
    }
  }

  private draw(): void {
    const { claims: workspaces, claimsOptions } = this.knowledge;
    const total = (count: "standing" | "judged") =>
      workspaces.reduce((sum, one) => sum + one.counts[count], 0);
    const standing = total("standing");
    this.tree.show(workspaces, (workspace) => rowsOf(workspace, standing > FEW_ROWS));
    this.view.badge = { value: standing, tooltip: counted(standing, "standing claim") };
    this.view.description = standing ? progressOf(workspaces) : undefined;
    this.view.message =
      inert(workspaces.map((one) => messageOf(one, workspaces.length > 1)).join(" ")) || undefined;
    void commands.executeCommand("setContext", "claimant.filteringClaims", isFiltering(claimsOptions));
    const hasBaseline = workspaces.some(({ counts }) => counts.baseline > 0);
    void commands.executeCommand("setContext", "claimant.hasBaseline", hasBaseline);
  }
}

export const isFiltering = ({ text, basis, exposure, unjudged, new: isNew }: ClaimsOptions) =>
  Boolean(text || basis?.length || exposure?.length || unjudged || isNew);

export const progressOf = (workspaces: WorkspaceClaims[]) =>
  workspaces
    .filter(({ counts }) => counts.standing > 0)
    .map(({ root, progress }) => (workspaces.length > 1 ? `${fileName(root)}: ` : "") + progress)
    .join(", ");

/** The summary names what was not analysed, so an empty view never reads as "clean". */
function messageOf(workspace: WorkspaceClaims, isOneOfSeveral: boolean): string {
  const { root, indexing, summary, unknowns, stopped, filter, filter_problem, counts } = workspace;
  const filtered = `Showing ${counts.shown} of ${counted(counts.standing, "claim")}: ${oneLine(filter)}.`;
  const said = stopped.length
    ? `The analysis has stopped. ${stopped.join(" ")}`
    : indexing
      ? "Analysing…"
      : `${filter_problem} ${filter ? filtered : summary || unknowns.join(" ")}`.trim();
  return (isOneOfSeveral ? `${fileName(root)}: ` : "") + said;
}

function rowsOf(workspace: WorkspaceClaims, closed: boolean): Row[] {
  const { root, gaps, problems, sections, apart, stopped, settings_uri } = workspace;
  const byId = new Map(workspace.claims.map((claim) => [claim.id, claim]));
  const claimsOf = (ids: string[]) => ids.flatMap((id) => byId.get(id) ?? []);
  const repair: Row = {
    key: "stopped",
    label: settings_uri ? "Open the settings file" : "Show the log",
    iconPath: ERROR_ICON,
    command: { title: "Open", command: `${PREFIX}openSettings`, arguments: [{ root }] },
  };
  return [
    ...(stopped.length ? [repair] : []),
    ...problems.filter((problem) => !stopped.includes(problem)).map((problem) => note("warning", problem)),
    ...sections.map((section) => sectionRow(workspace, section, claimsOf(section.claim_ids), closed)),
    ...(gaps.length ? [gapsRow(gaps)] : []),
    ...apart.map(({ fate, title, claim_ids }) => ({
      key: `apart ${fate}`,
      label: title,
      description: `${claim_ids.length}`,
      iconPath: icon(FATE_ICONS[fate] ?? "eye-closed"),
      contextValue: `fate ${fate}`,
      children: claimsOf(claim_ids).map((claim) => claimRow(root, claim, true)),
      closed: closed || fate !== "refuted",
      root,
      claims: claimsOf(claim_ids),
    })),
  ];
}

function sectionRow(
  { root, groups, sections }: WorkspaceClaims,
  section: Section,
  claims: Claim[],
  closed: boolean,
): Row {
  const group = groups.find(({ id }) => id === section.group_id);
  const judged = claims.filter(({ verdict }) => verdict).length;
  const count = judged ? `${judged} of ${claims.length} judged` : `${claims.length}`;
  return {
    key: section.key,
    label: oneLine(section.title),
    description: [count, oneLine(section.description)].filter(Boolean).join(" · "),
    tooltip: `${section.title}\n${section.description}`.trim(),
    iconPath: LEVEL_ICONS[section.level],
    command: group && opening(group),
    contextValue: "section",
    children: claims.map((claim) => claimRow(root, claim, closed || claims.length > 1)),
    closed: claims.length > LONG_SECTION && section !== sections[0],
    root,
    claims,
  };
}
