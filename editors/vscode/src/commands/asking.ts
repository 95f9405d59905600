/** Questions and preconditions that end a command quietly when they are not met. */
import { type Uri, window } from "vscode";
import { say } from "../messages";
import { selectionIn } from "../places";
import type { Arguments, Pin } from "../protocol";
import { inert, oneLine, shortPlace } from "../words";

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

export async function askForNumber(prompt: string, usual?: number): Promise<number> {
  const validateInput = (value: string) =>
    /^[1-9]\d*$/.test(value) ? undefined : "Give a whole number, such as 4000.";
  return Number(given(await window.showInputBox({ prompt, value: usual?.toString(), validateInput })));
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

function pinItems(pins: Pin[], none: string) {
  if (pins.length === 0) {
    lacking(none);
  }
  return pins.map((pin) => ({
    label: inert(oneLine(pin.label)),
    description: inert(`${shortPlace(pin)} · E${pin.evidence_id}`),
    pin,
  }));
}

export async function pickPin(placeHolder: string, pins: Pin[]): Promise<Pin> {
  const items = pinItems(pins, "There is no pin for that. Select some code, and add it as evidence.");
  return given(await window.showQuickPick(items, { placeHolder, matchOnDescription: true })).pin;
}

export async function pickPins(placeHolder: string, pins: Pin[], none: string): Promise<Pin[]> {
  const options = { placeHolder, matchOnDescription: true, canPickMany: true } as const;
  return given(await window.showQuickPick(pinItems(pins, none), options)).map(({ pin }) => pin);
}
