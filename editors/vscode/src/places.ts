/** Between the server's places and the editor's. */
import { type Command, Range, type TextEditor, Uri, type ViewColumn, window } from "vscode";
import type { Arguments, Pin, Place, Workspace } from "./protocol";

export function rangeOf({ range: { start, end } }: Place): Range {
  return new Range(start.line, start.character, end.line, end.character);
}

/** The first and last line. A range that ends at column 0 leaves that line out. */
export function linesOf({ start, end }: Range): [number, number] {
  return [start.line, end.character === 0 && end.line > start.line ? end.line - 1 : end.line];
}

/** Parsing evens out `c%3A` against `c:`, and the case of escapes. */
export const isSameFile = (uri: string, other: Uri) => Uri.parse(uri).toString() === other.toString();

export const isPlaced = (pin: Pin): pin is Pin & Place => Boolean(pin.uri && pin.range);

export function isAtCursor(place: Place): boolean {
  const editor = window.activeTextEditor;
  if (!editor || !isSameFile(place.uri, editor.document.uri)) {
    return false;
  }
  const [first, last] = linesOf(rangeOf(place));
  const [from, to] = linesOf(editor.selection);
  return first <= to && from <= last;
}

/** The selected lines, or the cursor's, as arguments of a command. */
export function selectionIn(editor: TextEditor): Arguments {
  const [first, last] = linesOf(editor.selection);
  const range = { start: { line: first, character: 0 }, end: { line: last + 1, character: 0 } };
  return { uri: editor.document.uri.toString(), range };
}

/** A pin's code; for one that is lost, its evidence file. */
export function placeOfPin(pin: Pin): Place {
  const top = { line: 0, character: 0 };
  return isPlaced(pin) ? pin : { uri: pin.file_uri, range: { start: top, end: top } };
}

export function opening(place: Place): Command {
  return {
    command: "vscode.open",
    title: "Open",
    arguments: [Uri.parse(place.uri), { selection: rangeOf(place) }],
  };
}

export async function show(place: Place, viewColumn?: ViewColumn): Promise<void> {
  await window.showTextDocument(Uri.parse(place.uri), { selection: rangeOf(place), viewColumn });
}

/** The only workspace, or the innermost that holds the active file. */
export function activeWorkspace<Found extends Workspace>(workspaces: Found[]): Found | undefined {
  if (workspaces.length === 1) {
    return workspaces[0];
  }
  const file = window.activeTextEditor?.document.uri.toString() ?? "";
  return workspaces
    .filter(({ uri }) => file.startsWith(`${Uri.parse(uri).toString().replace(/\/$/, "")}/`))
    .sort((a, b) => b.uri.length - a.uri.length)[0];
}
