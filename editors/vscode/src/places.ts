/** Between the server's places and the editor's. */
import {
  type Command,
  commands,
  type Position,
  Range,
  TabInputCustom,
  TabInputText,
  TabInputTextDiff,
  type TextEditor,
  Uri,
  type ViewColumn,
  window,
} from "vscode";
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

/** Where the cursor is now. It may have moved by the time that the server answers. */
export function atCursor(): (place: Place) => boolean {
  const editor = window.activeTextEditor;
  if (!editor) {
    return () => false;
  }
  const [from, to] = linesOf(editor.selection);
  return (place) => {
    const [first, last] = linesOf(rangeOf(place));
    return isSameFile(place.uri, editor.document.uri) && first <= to && from <= last;
  };
}

export function isCursorAtStart(place: Place): boolean {
  const editor = window.activeTextEditor;
  return Boolean(
    editor &&
      isSameFile(place.uri, editor.document.uri) &&
      editor.selection.start.isEqual(rangeOf(place).start),
  );
}

/** The active tab's, since the Output panel counts as a text editor and a custom editor does not. */
export function fileInFront(): Uri | undefined {
  const input = window.tabGroups.activeTabGroup.activeTab?.input;
  if (input instanceof TabInputTextDiff) {
    return window.activeTextEditor?.document.uri ?? input.modified;
  }
  return input instanceof TabInputText || input instanceof TabInputCustom ? input.uri : undefined;
}

/** The selected lines, or the cursor's, as arguments of a command. */
export function selectionIn(editor: TextEditor): Arguments {
  const [first, last] = linesOf(editor.selection);
  const range = { start: { line: first, character: 0 }, end: { line: last + 1, character: 0 } };
  return { uri: editor.document.uri.toString(), range };
}

/** To the character. An empty range is the cursor. */
export function exactSelectionIn({ document, selection }: TextEditor): Place {
  const plain = ({ line, character }: Position) => ({ line, character });
  return {
    uri: document.uri.toString(),
    range: { start: plain(selection.start), end: plain(selection.end) },
  };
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

export async function showWithHover({ uri, range: { start } }: Place): Promise<void> {
  await show({ uri, range: { start, end: start } });
  await commands.executeCommand("editor.action.showHover");
}

/** The only workspace, or the innermost that holds the file. */
export function activeWorkspace<Found extends Workspace>(
  workspaces: Found[],
  uri = fileInFront(),
): Found | undefined {
  if (workspaces.length === 1) {
    return workspaces[0];
  }
  const file = uri?.toString() ?? "";
  return workspaces
    .filter(({ uri }) => file.startsWith(`${Uri.parse(uri).toString().replace(/\/$/, "")}/`))
    .sort((a, b) => b.uri.length - a.uri.length)[0];
}
