/** What a command is about: the row that was clicked, else what is at the cursor, else the user's choice. */
import { dirname } from "node:path";
import { type Uri, window } from "vscode";
import type { Knowledge } from "../knowledge";
import { say } from "../messages";
import { SCHEME } from "../pages";
import { activeWorkspace, isAtCursor, isPlaced, isSameFile, selectionIn } from "../places";
import type { Arguments, Claim, Pin } from "../protocol";
import type { Subject } from "../views/tree";
import { fileName, inert, isPutAway, oneLine, placeOf, reasonOf } from "../words";

/** Ends a command quietly: the user dismissed a question, or has been told what is missing. */
export class Dismissed extends Error {}

export function given<Value>(value: Value | undefined): Value {
  if (value === undefined) {
    throw new Dismissed();
  }
  return value;
}

export function lacking(advice: string): never {
  say(advice);
  throw new Dismissed();
}

export async function choose(placeHolder: string, choices: readonly string[]): Promise<string> {
  return given(await window.showQuickPick(choices, { placeHolder }));
}

export function activeFile(): Uri {
  const uri = window.activeTextEditor?.document.uri;
  return uri?.scheme === "file"
    ? uri
    : lacking("Open a file of the workspace first. A new file must be saved once.");
}

export function selection(): Arguments {
  activeFile();
  return selectionIn(given(window.activeTextEditor));
}

export async function pickPin(placeHolder: string, pins: Pin[]): Promise<Pin> {
  if (pins.length === 0) {
    lacking("There is no pin for that. Select some code, and add it as evidence.");
  }
  const items = pins.map((pin) => ({
    label: inert(`E${pin.evidence_id} ${reasonOf(pin)}`),
    description: inert(placeOf(pin)),
    pin,
  }));
  return given(await window.showQuickPick(items, { placeHolder, matchOnDescription: true })).pin;
}

export class Targets {
  constructor(private readonly knowledge: Knowledge) {}

  async root(subject: Subject): Promise<string> {
    const open = window.activeTextEditor?.document.uri;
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
      activeWorkspace(workspaces) ?? (await window.showQuickPick(items, { placeHolder: "Which folder?" }));
    return given(chosen).root;
  }

  async pins(root: string): Promise<Pin[]> {
    await this.knowledge.readEvidence(true);
    return this.knowledge.evidence.find((workspace) => workspace.root === root)?.evidence ?? [];
  }

  async pin(subject: Subject): Promise<{ root: string; pin: Pin }> {
    const root = await this.root(subject);
    if (subject.pin) {
      return { root, pin: subject.pin };
    }
    const pins = (await this.pins(root)).filter((pin) => !isPutAway(pin));
    const open = window.activeTextEditor?.document.uri;
    const near = pins.filter(
      (pin) => (isPlaced(pin) && isAtCursor(pin)) || (open && isSameFile(pin.file_uri, open)),
    );
    const only = near.length === 1 ? near[0] : undefined;
    return { root, pin: only ?? (await pickPin("Which pin?", near.length ? near : pins)) };
  }

  async claim(subject: Subject): Promise<{ root: string; claim: Claim }> {
    const root = await this.root(subject);
    if (subject.claim) {
      return { root, claim: subject.claim };
    }
    await this.knowledge.readClaims(true);
    const all = this.knowledge.claims.find((workspace) => workspace.root === root)?.claims ?? [];
    const standing = all.filter((claim) => !claim.suppressed);
    const near = standing.filter(isAtCursor);
    const items = (near.length ? near : standing).map((claim) => ({
      label: inert(claim.type),
      description: inert(`${claim.location.file_path}:${claim.location.start_line}`),
      detail: inert(oneLine(claim.message)),
      claim,
    }));
    if (items.length === 0) {
      lacking("No claim stands.");
    }
    const options = { placeHolder: "Which claim?", matchOnDescription: true };
    return {
      root,
      claim: given(near.length === 1 ? items[0] : await window.showQuickPick(items, options)).claim,
    };
  }
}
