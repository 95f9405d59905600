import { Uri, window } from "vscode";
import { say } from "../messages";
import type { Change, Pin, Suggestion } from "../protocol";
import { inert, isPutAway, oneLine } from "../words";
import { type Commands, invoking, type Kit } from "./kit";
import { choose, given, lacking, pickPin, selection } from "./targets";

const TYPES = [
  "bug_investigation",
  "feature_implementation",
  "context_definition",
  "test_specification",
  "configuration",
  "documentation",
  "dependency",
  "example",
];
const RELEVANCES = ["high", "medium", "low"];
const RELATIONS = ["relates_to", "depends_on", "supports", "contradicts", "supersedes"];

export function evidenceCommands({ operations, targets, pages }: Kit): Commands {
  const onPin = (operation: (pin: Pin) => string): Commands[string] => {
    return async (subject) => {
      const { root, pin } = await targets.pin(subject);
      await operations.change(operation(pin), { root, id: pin.uid });
    };
  };
  return {
    toggle: onPin((pin) => (pin.state === "draft" ? "evidence.activate" : "evidence.toggle")),
    archive: onPin(() => "evidence.archive"),
    delete: onPin(() => "evidence.delete"),

    async pin() {
      const lines = selection();
      const change = given(await operations.run<Change>("evidence.add", { ...lines, auto_tag: true }));
      const pin = given(change.evidence?.[0]);
      const root = await targets.root({ file: Uri.parse(`${lines.uri}`) });
      const suggested = `Type ${pin.evidence_type}, relevance ${pin.relevance}, tags ${pin.tags.join(", ") || "none"}.`;
      say([change.message, suggested, ...(change.warnings ?? [])].join(" "), {
        "Change…": invoking("update", { root, pin }),
        "Preview Prompt": invoking("preview", { root }),
      });
    },

    async restore(subject) {
      const root = await targets.root(subject);
      const pin =
        subject.pin ?? (await pickPin("Restore which pin?", (await targets.pins(root)).filter(isPutAway)));
      await operations.change("evidence.restore", { root, id: pin.uid });
    },

    async update(subject) {
      const { root, pin } = await targets.pin(subject);
      await operations.change("evidence.update", { root, id: pin.uid, ...(await askForChange(pin)) });
    },

    async relate(subject) {
      const { root, pin } = await targets.pin(subject);
      const others = (await targets.pins(root)).filter((other) => other.uid !== pin.uid && !isPutAway(other));
      if (others.length === 0) {
        lacking("There is no other pin to relate it to.");
      }
      const relation = await choose(`How is E${pin.evidence_id} related?`, RELATIONS);
      const other = await pickPin(`E${pin.evidence_id} ${relation.replace("_", " ")}…`, others);
      await operations.change("evidence.update", {
        root,
        id: pin.uid,
        [`add_${relation.replace(/_to$/, "")}`]: [other.uid],
      });
    },

    async repin(subject) {
      const lines = selection();
      const root = await targets.root(subject);
      const inUse = (await targets.pins(root)).filter((pin) => !isPutAway(pin));
      const pin = subject.pin ?? (await pickPin("Move which pin to the selection?", inUse));
      await operations.change("evidence.update", { ...lines, root, id: pin.uid });
    },

    async acceptChange(subject) {
      const { root, pin } = await targets.pin(subject);
      await operations.run("evidence.refresh", { root, ids: [pin.uid], accept: true, announce: true });
    },

    async refresh(subject) {
      await operations.run("evidence.refresh", { root: await targets.root(subject), announce: true });
    },

    async suggest(subject) {
      const { root, pin } = await targets.pin(subject);
      const fields = { root, id: pin.uid, add: true, announce: true };
      await operations.runSlowly("Looking for related evidence", "evidence.suggest", fields);
    },

    async trim(subject) {
      const root = await targets.root(subject);
      const { suggestions } = given(
        await operations.run<{ suggestions: Suggestion[] }>("evidence.suggest", { root }),
      );
      if (suggestions.length === 0) {
        lacking("Every active pin seems worth its place.");
      }
      const items = suggestions.map(({ action, reasons, evidence }) => ({
        label: inert(`${action === "archive" ? "Archive" : "Switch off"} E${evidence.evidence_id}`),
        description: inert(reasons.join("; ")),
        operation: action === "archive" ? "evidence.archive" : "evidence.toggle",
        id: evidence.uid,
      }));
      const options = { canPickMany: true, placeHolder: "Carry out which suggestions?" } as const;
      for (const { operation, id } of given(await window.showQuickPick(items, options))) {
        // A pin goes off with one that it depends on, and a second toggle would switch it on again.
        const isActive = (await targets.pins(root)).some((pin) => pin.uid === id && pin.state === "active");
        if (isActive || operation !== "evidence.toggle") {
          await operations.change(operation, { root, id });
        }
      }
    },

    async diff(subject) {
      const { root, pin } = await targets.pin(subject);
      const { diff } = given(
        await operations.run<{ diff: string }>("evidence.context", { root, id: pin.uid }),
      );
      if (!diff) {
        lacking(`E${pin.evidence_id} is ${pin.anchor.status}, so there is no change to show.`);
      }
      await pages.show(root, `E${pin.evidence_id}.diff`, diff);
    },

    async openEvidenceFile(subject) {
      await window.showTextDocument(Uri.parse((await targets.pin(subject)).pin.file_uri));
    },
  };
}

async function askForChange(pin: Pin): Promise<Record<string, string | string[]>> {
  const fields = [
    { name: "why", label: "Reason", now: oneLine(pin.justification) },
    { name: "type", label: "Type", now: pin.evidence_type, choices: TYPES },
    { name: "tags", label: "Tags", now: pin.tags.join(", ") },
    { name: "relevance", label: "Relevance", now: pin.relevance, choices: RELEVANCES },
    { name: "title", label: "Title", now: pin.title },
  ].map((field) => ({ ...field, description: inert(field.now) }));
  const field = given(
    await window.showQuickPick(fields, { placeHolder: `Change what about E${pin.evidence_id}?` }),
  );
  const value = field.choices
    ? await choose(field.label, field.choices)
    : given(await window.showInputBox({ prompt: field.label, value: field.now, ignoreFocusOut: true }));
  // An untouched reason is left alone, since the input box has flattened its lines.
  const changed = given(value === field.now ? undefined : value);
  return { [field.name]: field.name === "tags" ? changed.split(/[,\s]+/).filter(Boolean) : changed };
}
