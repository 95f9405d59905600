/** Marks beside pinned lines. */
import { Disposable, OverviewRulerLane, Range, ThemeColor, Uri, window, workspace } from "vscode";
import { currentPins, type Knowledge } from "../knowledge";
import { isPlaced, isSameFile, linesOf, rangeOf } from "../places";
import type { Pin } from "../protocol";
import { isStale } from "../words";

const MARKS = {
  active: "editorInfo.foreground",
  changed: "editorWarning.foreground",
  off: "disabledForeground",
};

const markOf = (pin: Pin) => (pin.state !== "active" ? "off" : isStale(pin) ? "changed" : "active");

export function markPins(knowledge: Knowledge, media: Uri): Disposable {
  const decorations = Object.entries(MARKS).map(([mark, colour]) => ({
    mark,
    type: window.createTextEditorDecorationType({
      gutterIconPath: Uri.joinPath(media, `pin-${mark}.svg`),
      gutterIconSize: "contain",
      overviewRulerColor: new ThemeColor(colour),
      overviewRulerLane: OverviewRulerLane.Left,
    }),
  }));

  function draw(): void {
    const wanted = workspace.getConfiguration("claimant").get("gutterMarks", true);
    const pins = wanted ? knowledge.evidence.flatMap(currentPins).filter(isPlaced) : [];
    for (const editor of window.visibleTextEditors) {
      const here = pins.filter((pin) => isSameFile(pin.uri, editor.document.uri));
      for (const { mark, type } of decorations) {
        const spans = here.filter((pin) => markOf(pin) === mark).map((pin) => linesOf(rangeOf(pin)));
        const ranges = spans.map(([first, last]) => new Range(first, 0, last, 0));
        editor.setDecorations(type, ranges);
      }
    }
  }

  return Disposable.from(
    ...decorations.map(({ type }) => type),
    knowledge.evidenceChanged.event(draw),
    window.onDidChangeVisibleTextEditors(draw),
    workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("claimant.gutterMarks") && draw(),
    ),
  );
}
