/** The Evidence view: pins by flow, with a check box for each that can be active. */
import { commands, TreeItemCheckboxState, window } from "vscode";
import type { Costs } from "../costs";
import { flowTitle, type Knowledge } from "../knowledge";
import { PREFIX } from "../messages";
import type { Operations } from "../operations";
import { opening, placeOfPin } from "../places";
import type { Choice, Pin, PinRelation, WorkspaceEvidence } from "../protocol";
import { capitalised, counted, fileName, inert, isPutAway, isStale, oneLine, shortPlace } from "../words";
import { PinDragging } from "./pin-dragging";
import { icon, type Row, Tree, WARNING_ICON } from "./tree";

export class EvidenceView {
  private readonly tree = new Tree();
  private readonly view;

  constructor(
    private readonly knowledge: Knowledge,
    private readonly costs: Costs,
    operations: Operations,
  ) {
    this.view = window.createTreeView("claimant.evidence", {
      treeDataProvider: this.tree,
      manageCheckboxStateManually: true,
      canSelectMany: true,
      dragAndDropController: new PinDragging(knowledge, operations),
    });
    costs.changed.event(() => this.draw());
    knowledge.evidenceChanged.event(() => this.draw());
    this.view.onDidChangeCheckboxState(async ({ items }) => {
      for (const [row, state] of items) {
        // The box of one selected row stands for them all.
        const selection = this.selection.some(({ id }) => id === row.id) ? this.selection : undefined;
        const verb = state === TreeItemCheckboxState.Checked ? "activate" : "deactivate";
        await commands.executeCommand(PREFIX + verb, row, selection);
      }
      // A toggle that was refused or cancelled changes nothing, and the box must go back.
      await knowledge.readEvidence(true);
      this.tree.redraw();
    });
  }

  dispose(): void {
    this.view.dispose();
  }

  get selection(): readonly Row[] {
    return this.view.selection;
  }

  async select(root: string, { uid }: Pin): Promise<void> {
    const row = this.tree.find((one) => one.root === root && one.pin?.uid === uid && !one.relation);
    if (row && this.view.visible) {
      await this.view.reveal(row).then(undefined, () => undefined);
    }
  }

  private draw(): void {
    const { evidence: workspaces, evidenceQuery: query } = this.knowledge;
    this.tree.show(workspaces, (workspace) => this.rowsOf(workspace, Boolean(query)));
    const found = workspaces.flatMap(({ evidence }) => evidence.filter((pin) => pin.matches)).length;
    this.view.message = query ? inert(`${counted(found, "result")} for ${query}.`) : undefined;
    void commands.executeCommand("setContext", "claimant.searching", Boolean(query));
  }

  private rowsOf(workspace: WorkspaceEvidence, isSearching: boolean): Row[] {
    const { root, flow: current, flows, evidence, problems } = workspace;
    const shown = evidence.filter((pin) => pin.matches);
    const inUse = shown.filter((pin) => !isPutAway(pin));
    const known = isSearching ? [] : [current, ...flows.map((flow) => flow.slug)];
    const slugs = [...new Set([...known, ...inUse.map((pin) => pin.flow)])].filter((slug) => slug !== null);
    const flowless = inUse.filter((pin) => !pin.flow);
    const putAway = shown.filter(isPutAway);
    const rowsFor = (pins: Pin[]) => pins.map((pin) => this.pinRow(workspace, pin));

    const rows: Row[] = slugs.map((slug) => {
      const pins = inUse.filter((pin) => pin.flow === slug);
      return { ...flowRow(workspace, slug, pins, isSearching), children: rowsFor(pins) };
    });
    if (slugs.length === 0) {
      rows.push(...rowsFor(flowless));
    } else if (flowless.length > 0) {
      rows.push({
        key: "all",
        label: "In every flow",
        description: counted(flowless.length, "pin"),
        tooltip: "These pins enter every bundle. Drag one onto a flow to keep it to that flow.",
        iconPath: icon("layers"),
        contextValue: "everyFlow",
        children: rowsFor(flowless),
        root,
        flow: null,
        pins: flowless,
      });
    }
    if (putAway.length > 0) {
      rows.push({
        key: `away ${isSearching}`,
        label: "Archived and deleted",
        description: `${putAway.length}`,
        iconPath: icon("archive"),
        children: rowsFor(putAway),
        closed: !isSearching,
      });
    }
    const faults = problems.map((problem) => ({
      key: problem.path,
      label: fileName(problem.path),
      description: oneLine(problem.message),
      tooltip: `${problem.message} ${problem.fix}`,
      iconPath: WARNING_ICON,
      command: opening(problem),
    }));
    return [...faults, ...rows];
  }

  private pinRow(workspace: WorkspaceEvidence, pin: Pin): Row {
    const { root, choices } = workspace;
    const measured = this.costs.ofPin(root, pin.uid);
    const cost = typeof measured?.tokens === "number" ? counted(measured.tokens, "token") : "";
    const whyLeftOut = pin.state === "active" && measured?.left_out;
    const state = pin.state === "active" || pin.state === "inactive" ? "" : pin.state;
    const stale = isStale(pin) && !isPutAway(pin) ? pin.anchor.status : "";
    const { Checked, Unchecked } = TreeItemCheckboxState;
    const checkbox = {
      state: pin.state === "active" ? Checked : Unchecked,
      tooltip: "Include in the bundle",
    };
    const kind = [labelOf(choices.type, pin.evidence_type), `${pin.relevance} relevance`, ...pin.tags];
    const compare = { title: "Show Changes", command: `${PREFIX}diff`, arguments: [{ root, pin }] };
    return {
      key: pin.uid,
      label: oneLine(pin.label),
      description: [state, stale, whyLeftOut && "left out", shortPlace(pin), `E${pin.evidence_id}`, cost]
        .filter(Boolean)
        .join(" · "),
      children: isPutAway(pin) ? [] : pin.relations.map((relation) => relationRow(workspace, pin, relation)),
      closed: true,
      tooltip: [
        pin.justification.trim(),
        [`E${pin.evidence_id}`, pin.heading, pin.place, cost].filter(Boolean).join(" · "),
        kind.join(" · "),
        stale && `Its code is ${stale}.`,
        whyLeftOut && `Left out of the prompt: ${whyLeftOut}`,
      ]
        .filter(Boolean)
        .join("\n"),
      iconPath: stale || whyLeftOut ? WARNING_ICON : pin.state === "draft" ? icon("edit") : undefined,
      checkboxState: isPutAway(pin) ? undefined : checkbox,
      contextValue: isPutAway(pin)
        ? "away"
        : `pin ${pin.anchor.status}${pin.relations.length ? " related" : ""}`,
      command: stale === "changed" ? compare : opening(placeOfPin(pin)),
      root,
      pin,
    };
  }
}

export const labelOf = (choices: Choice[], value: string) =>
  choices.find((choice) => choice.value === value)?.label ?? value;

function flowRow(workspace: WorkspaceEvidence, slug: string, pins: Pin[], isSearching: boolean): Row {
  const isCurrent = slug === workspace.flow;
  const closed = !isCurrent && !isSearching;
  return {
    // A new key makes VS Code take the new state: a flow opens when it becomes current, or gets a pin.
    key: `flow ${slug} ${closed} ${pins.length > 0}`,
    label: flowTitle(workspace, slug),
    description: (isCurrent ? "current · " : "") + counted(pins.length, "pin"),
    iconPath: icon(isCurrent ? "target" : "circle-large-outline"),
    contextValue: isCurrent ? "flow current" : "flow other",
    closed,
    root: workspace.root,
    flow: slug,
    pins,
  };
}

function relationRow({ root, evidence }: WorkspaceEvidence, pin: Pin, relation: PinRelation): Row {
  const other = evidence.find(({ uid }) => uid === relation.uid);
  return {
    key: `${relation.relation} ${relation.uid} ${relation.outgoing}`,
    label: capitalised(relation.label),
    description: oneLine(relation.other_label),
    iconPath: icon(relation.outgoing ? "arrow-right" : "arrow-left"),
    command: other && opening(placeOfPin(other)),
    contextValue: "relation",
    root,
    pin,
    relation,
  };
}
