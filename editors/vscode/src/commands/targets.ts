/** What a command is about: the row that was clicked, else what is at the cursor, else the user's choice. */
import { dirname } from "node:path";
import { ProgressLocation, type QuickPickItem, window } from "vscode";
import { currentPins, type Knowledge } from "../knowledge";
import { isDiffOf, SCHEME } from "../pages";
import { activeWorkspace, atCursor, fileInFront, isCursorAtStart, isPlaced, isSameFile } from "../places";
import type { Claim, Group, Pin, Route, Sink, SinkStatus, WorkspaceEvidence } from "../protocol";
import type { Routes } from "../routes";
import type { Server } from "../server";
import { readSinks } from "../sinks";
import { isOwn, takesVerdicts } from "../views/claim-rows";
import { harmOf, STATUSES } from "../views/sinks";
import { LEVEL_ICONS, type Subject } from "../views/tree";
import { fileName, inert, isPutAway, oneLine } from "../words";
import { activeFile, given, lacking, pickPin } from "./asking";

/** What the clicked or selected rows hold, by workspace. Empty if the command came from no row. */
export function inRows<Item>(subject: Subject, itemsOf: (row: Subject) => Item[]): Map<string, Item[]> {
  const byRoot = new Map<string, Item[]>();
  for (const row of subject.selection ?? [subject]) {
    if (row.root && itemsOf(row).length > 0) {
      byRoot.set(row.root, [...new Set([...(byRoot.get(row.root) ?? []), ...itemsOf(row)])]);
    }
  }
  return byRoot;
}

const pinOfRow = ({ pin, relation }: Subject) => (pin && !relation ? [pin] : []);

/** A heading stands for the pins under it. */
export const pinsOfRow = (row: Subject) => row.pins ?? pinOfRow(row);

/** The claims that a command can be about. Unlikely ones are offered only at the cursor. */
export interface ClaimKind {
  includes: (claim: Claim) => boolean;
  isLikely: (claim: Claim) => boolean;
  none: string;
}

export const JUDGEABLE: ClaimKind = {
  includes: (claim) => claim.fate !== "superseded",
  isLikely: takesVerdicts,
  none: "No claim stands.",
};

export const JUDGED: ClaimKind = {
  includes: (claim) => claim.verdict !== null,
  isLikely: () => true,
  none: "No claim has a verdict.",
};

export const OWN: ClaimKind = {
  includes: isOwn,
  isLikely: () => true,
  none: "Nobody has added a claim of their own.",
};

/** The sinks that a command can be about. */
interface SinkKind {
  status?: SinkStatus;
  none: string;
}

const ALL_SINKS: SinkKind = { none: "No sink was found." };
export const OPEN_SINKS: SinkKind = { status: "open", none: "No sink is open." };
export const REVIEWED_SINKS: SinkKind = { status: "reviewed", none: "No sink is marked as reviewed." };

/** What is at the cursor must not stand in for the row that was clicked. */
function refuseLost({ isLost }: Subject): void {
  if (isLost) {
    lacking("The list changed as you clicked. Try again.");
  }
}

function placeInFull({ location }: Claim | Sink, root?: string): string {
  return `${root ? `${fileName(root)}/` : ""}${location.file_path}:${location.start_line}:${location.start_col + 1}`;
}

/** The only one at the cursor, else a choice among those at the cursor, or else among all. */
async function nearOrChosen<Item extends QuickPickItem>(
  placeHolder: string,
  items: Item[],
  isHere: (item: Item) => boolean,
): Promise<Item> {
  const near = items.filter(isHere);
  const only = near.length === 1 ? near[0] : undefined;
  return (
    only ??
    given(await window.showQuickPick(near.length ? near : items, { placeHolder, matchOnDescription: true }))
  );
}

export class Targets {
  /** The claim that the user last stepped to. */
  visited: Claim | undefined;

  constructor(
    private readonly server: Server,
    private readonly knowledge: Knowledge,
    private readonly routes: Routes,
  ) {}

  async root(subject: Subject): Promise<string> {
    const open = subject.file ?? fileInFront();
    const named = subject.root ?? (open?.scheme === SCHEME ? open.query : undefined);
    if (named) {
      return named;
    }
    await this.knowledge.readEvidence();
    const workspaces = this.knowledge.evidence;
    if (workspaces.length === 0) {
      return dirname(activeFile().fsPath);
    }
    const items = workspaces.map(({ root }) => ({
      label: inert(fileName(root)),
      description: inert(root),
      root,
    }));
    const chosen =
      activeWorkspace(workspaces, open) ??
      (await window.showQuickPick(items, { placeHolder: "Which folder?" }));
    return given(chosen).root;
  }

  async collection(root: string): Promise<WorkspaceEvidence> {
    await this.knowledge.readEvidence(true);
    const found = this.knowledge.evidence.find((workspace) => workspace.root === root);
    return found ?? lacking("Nothing is pinned yet. Select some code, and add it as evidence.");
  }

  async pins(root: string): Promise<Pin[]> {
    return (await this.collection(root)).evidence;
  }

  /** Those of the selected rows, or else one. */
  async severalPins(subject: Subject, pinsOf = pinOfRow): Promise<Map<string, Pin[]>> {
    const selected = inRows(subject, pinsOf);
    if (selected.size > 0 || subject.selection) {
      return selected;
    }
    const { root, pin } = await this.pin(subject);
    return new Map([[root, [pin]]]);
  }

  /** Those of the selected rows, or else one. */
  async severalClaims(subject: Subject, kind = JUDGEABLE): Promise<Map<string, Claim[]>> {
    const claimsOf = ({ claim, claims }: Subject) => claims ?? (claim ? [claim] : []);
    if (inRows(subject, claimsOf).size > 0) {
      const selected = inRows(subject, (row) => claimsOf(row).filter(kind.includes));
      return selected.size > 0 ? selected : lacking("That does not apply to any of the selected claims.");
    }
    const { root, claim } = await this.claim(subject, kind);
    return new Map([[root, [claim]]]);
  }

  async pin(subject: Subject): Promise<{ root: string; pin: Pin }> {
    refuseLost(subject);
    const [isHere, open] = [atCursor(), subject.file ?? fileInFront()];
    const root = await this.root(subject);
    if (subject.pin) {
      return { root, pin: subject.pin };
    }
    const pins = (await this.pins(root)).filter((pin) => !isPutAway(pin));
    // Another flow's pin has no mark in the gutter, so the cursor does not mean it.
    const marked = new Set(this.knowledge.evidence.flatMap(currentPins).map((pin) => pin.uid));
    const near = pins.filter(
      (pin) =>
        (marked.has(pin.uid) && isPlaced(pin) && isHere(pin)) ||
        (open && (isSameFile(pin.file_uri, open) || isDiffOf(pin, open))),
    );
    const only = near.length === 1 ? near[0] : undefined;
    return { root, pin: only ?? (await pickPin("Which pin?", near.length ? near : pins)) };
  }

  async group(subject: Subject): Promise<{ root: string; group: Group }> {
    const groupOf = ({ id }: Claim, root?: string) =>
      this.knowledge.claims
        .filter((workspace) => !root || workspace.root === root)
        .flatMap(({ groups }) => groups)
        .find((group) => group.claim_ids.includes(id));
    const none = "No claims share a cause.";
    const includes = (claim: Claim) => Boolean(groupOf(claim));
    const { root, claim } = await this.claim(subject, { includes, isLikely: () => true, none });
    return { root, group: groupOf(claim, root) ?? lacking(none) };
  }

  /** Nothing is taken unasked unless it is the only claim at the cursor. */
  async claim(subject: Subject, kind = JUDGEABLE): Promise<{ root: string; claim: Claim }> {
    refuseLost(subject);
    const row = subject.claim;
    if (subject.root && row && kind.includes(row)) {
      return { root: subject.root, claim: row };
    }
    // A row also stands for the claims that it supersedes.
    const isHere = row ? (claim: Claim) => claim.suppression_reason?.includes(row.id) : this.claimAtCursor();
    const visited = this.visited && isCursorAtStart(this.visited) ? this.visited : undefined;
    await this.knowledge.readClaims(true);
    const all = this.knowledge.claims.flatMap(({ root, claims }) =>
      claims.filter(kind.includes).map((claim) => ({ root, claim })),
    );
    const here = all.filter(({ claim }) => isHere(claim));
    // Stepping to a claim has said which of those on its line is meant.
    const stepped = here.filter(({ claim }) => !row && claim.id === visited?.id);
    const near = stepped.length > 0 ? stepped : here;
    if (near.length === 1 && near[0] && kind.isLikely(near[0].claim)) {
      return near[0];
    }
    const offered = near.length ? near : all.filter(({ claim }) => kind.isLikely(claim));
    if (offered.length === 0) {
      lacking(kind.none);
    }
    const items = offered.map(({ root, claim }) => {
      const fate = claim.fate === "stands" ? claim.verdict?.label : claim.fate;
      return {
        label: inert(oneLine(claim.title) + (fate ? ` (${fate.toLowerCase()})` : "")),
        description: inert(placeInFull(claim, this.knowledge.claims.length > 1 ? root : undefined)),
        detail: inert(oneLine(claim.message)),
        iconPath: LEVEL_ICONS[claim.level],
        root,
        claim,
      };
    });
    return given(
      await window.showQuickPick(items, { placeHolder: "Which claim?", matchOnDescription: true }),
    );
  }

  async sink(subject: Subject, { status, none } = ALL_SINKS): Promise<{ root: string; sink: Sink }> {
    refuseLost(subject);
    if (subject.root && subject.sink) {
      return { root: subject.root, sink: subject.sink };
    }
    const isHere = atCursor();
    const progress = { location: ProgressLocation.Window, title: "Listing the sinks" };
    const workspaces = await window.withProgress(progress, () => readSinks(this.server, { wait: true }));
    const items = workspaces.flatMap(({ root, sinks }) =>
      sinks
        .filter((sink) => !status || sink.status === status)
        .map((sink) => ({
          label: inert(oneLine(sink.operation) || sink.title),
          description: inert(
            `${sink.status} · ${placeInFull(sink, workspaces.length > 1 ? root : undefined)} · ${harmOf(sink)}`,
          ),
          detail: inert(oneLine(sink.reason)),
          iconPath: STATUSES[sink.status].icon,
          root,
          sink,
        })),
    );
    if (items.length === 0) {
      lacking(workspaces.every(({ counts }) => counts) ? none : "The analysis failed, so no sink is listed.");
    }
    return nearOrChosen("Which sink?", items, ({ sink }) => isHere(sink));
  }

  async route(subject: Subject): Promise<{ root: string; route: Route }> {
    refuseLost(subject);
    if (subject.root && subject.route) {
      return { root: subject.root, route: subject.route };
    }
    const isHere = atCursor();
    const workspaces = await this.routes.read({ wait: true });
    const items = workspaces.flatMap(({ root, routes, exposures }) =>
      routes.map((route) => ({
        label: inert(oneLine(route.label)),
        description: inert(
          [exposures[route.exposure], route.handler, ...(workspaces.length > 1 ? [fileName(root)] : [])].join(
            " · ",
          ),
        ),
        root,
        route,
      })),
    );
    if (items.length === 0) {
      lacking("No route was found.");
    }
    return nearOrChosen("Which route?", items, ({ route }) => isHere(route));
  }

  /** A claim is also wherever one of its companion diagnostics is. */
  claimAtCursor(): (claim: Claim) => boolean {
    const [isHere, file] = [atCursor(), window.activeTextEditor?.document.uri];
    const companions = file ? this.server.companionsIn(file).filter(isHere) : [];
    return (claim) => isHere(claim) || companions.some(({ claimId }) => claimId === claim.id);
  }
}
