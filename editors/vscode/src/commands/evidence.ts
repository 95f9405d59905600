import { commands, TabInputTextDiff, Uri, window } from "vscode";
import { currentPins } from "../knowledge";
import { invoking, say } from "../messages";
import { diffPage, isDiffOf } from "../pages";
import { placeOfPin, show } from "../places";
import type { Arguments, Change, Pin, PinDiff, Suggestion, WorkspaceEvidence } from "../protocol";
import { pick, type Questions, searchAsTyped } from "../questions";
import { labelOf } from "../views/evidence";
import type { Subject } from "../views/tree";
import { inert, isPutAway, isStale, oneLine } from "../words";
import { given, lacking, pickPin, pickPins, selection } from "./asking";
import type { Commands, Kit } from "./kit";
import { inRows, pinsOfRow } from "./targets";

const uids = (pins: Pin[]) => pins.map(({ uid }) => uid);

export function evidenceCommands({ operations, targets, pages, knowledge, questions }: Kit): Commands {
  /** With `announce`, the notification has Undo. */
  const putAway = (operation: string): Commands[string] => {
    return async (subject) => {
      for (const [root, pins] of await targets.severalPins(subject)) {
        await operations.run(operation, { root, id: uids(pins), announce: true });
      }
    };
  };

  /** Acts on those of the selected pins that it applies to, or else on those that the user ticks. */
  async function change(
    subject: Subject,
    operation: string,
    applies: (pin: Pin) => boolean,
    ask: (workspace: WorkspaceEvidence) => Promise<Pin[]>,
  ): Promise<void> {
    const selected = inRows(subject, pinsOfRow);
    if (selected.size === 0) {
      const root = await targets.root(subject);
      selected.set(root, await ask(await targets.collection(root)));
    }
    for (const [root, pins] of selected) {
      if (pins.some(applies)) {
        await operations.change(operation, { root, id: uids(pins.filter(applies)) });
      }
    }
  }

  const isOn = ({ state }: Pin) => state === "active";
  const isOff = ({ state }: Pin) => state === "inactive" || state === "draft";

  return {
    archive: putAway("evidence.archive"),
    delete: putAway("evidence.delete"),

    activate: (subject) =>
      change(subject, "evidence.activate", isOff, (workspace) =>
        pickPins(
          "Switch on which pins?",
          currentPins(workspace).filter(isOff),
          "No pin of this flow is off.",
        ),
      ),

    deactivate: (subject) =>
      change(subject, "evidence.deactivate", isOn, (workspace) =>
        pickPins("Switch off which pins?", currentPins(workspace).filter(isOn), "No pin of this flow is on."),
      ),

    restore: (subject) =>
      change(subject, "evidence.restore", isPutAway, async ({ evidence }) => [
        await pickPin("Restore which pin?", evidence.filter(isPutAway)),
      ]),

    async toggle(subject) {
      const { root, pin } = await targets.pin(subject);
      await operations.change(isOn(pin) ? "evidence.deactivate" : "evidence.activate", { root, id: pin.uid });
    },

    async pin() {
      const lines = selection();
      const change = given(await operations.run<Change>("evidence.add", { ...lines, auto_tag: true }));
      const pin = given(change.evidence?.[0]);
      const root = await targets.root({ file: Uri.parse(`${lines.uri}`) });
      const tags = pin.tags.length ? [`Its tags are ${pin.tags.join(", ")}.`] : [];
      say([change.message, ...tags, ...(change.warnings ?? [])].join(" "), {
        "Change…": invoking("update", { root, pin }),
        "Preview Prompt": invoking("preview", { root }),
      });
    },

    async update(subject) {
      const { root, pin: named } = await targets.pin(subject);
      const { choices, evidence } = await targets.collection(root);
      // A notification's button holds the pin as it was when the notification appeared.
      const pin = evidence.find(({ uid }) => uid === named.uid) ?? named;
      const fields = await askForChange(pin, choices, questions);
      await operations.change("evidence.update", { root, id: pin.uid, ...fields });
    },

    clearSearch: () => knowledge.searchEvidence(""),

    async search() {
      await commands.executeCommand("claimant.evidence.focus");
      const prompt = "Search the pins' reasons, files and tags. Also: auth+bug, auth|login, relevance:high";
      await searchAsTyped(prompt, knowledge.evidenceQuery, (query) => knowledge.searchEvidence(query));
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
      given(await operations.run("evidence.refresh", { root, ids: [pin.uid], accept: true, announce: true }));
      const tabs = window.tabGroups.all.flatMap((group) => group.tabs);
      await window.tabGroups.close(
        tabs.filter(({ input }) => input instanceof TabInputTextDiff && isDiffOf(pin, input.modified)),
      );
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
        description: inert(oneLine(evidence.justification)),
        detail: inert(reasons.join("; ")),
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
      if (!isStale(pin)) {
        lacking(`The code of E${pin.evidence_id} is as it was pinned.`);
      }
      const diff = given(await operations.run<PinDiff>("evidence.diff", { root, id: pin.uid }));
      const side = (name: string, text: string) => pages.put(root, diffPage(pin, name, diff.file_path), text);
      const sides = [side("as pinned", diff.before), side("now", diff.after ?? "")];
      await commands.executeCommand("vscode.diff", ...sides, diff.title);
    },

    async openPin(subject) {
      await show(placeOfPin((await targets.pin(subject)).pin));
    },

    async openEvidenceFile(subject) {
      await window.showTextDocument(Uri.parse((await targets.pin(subject)).pin.file_uri));
    },
  };
}

async function askForChange(
  pin: Pin,
  choices: WorkspaceEvidence["choices"],
  questions: Questions,
): Promise<Arguments> {
  const fields = [
    { name: "why", label: "Reason", value: pin.justification.trim(), multiline: true },
    { name: "type", label: "Type", value: pin.evidence_type, choices: choices.type },
    { name: "tags", label: "Tags", value: pin.tags.join(", ") },
    { name: "relevance", label: "Relevance", value: pin.relevance, choices: choices.relevance },
    { name: "title", label: "Title", value: pin.heading },
  ].map((field) => ({
    label: field.label,
    description: oneLine(labelOf(field.choices ?? [], field.value)),
    value: { ...field, prompt: `${field.label} of E${pin.evidence_id}.` },
  }));
  const field = given(await pick(`Change what about E${pin.evidence_id}?`, fields));
  const answer = `${given(await questions.ask(field))}`;
  const changed = given(answer === field.value ? undefined : answer);
  return { [field.name]: field.name === "tags" ? changed.split(/[,\s]+/).filter(Boolean) : changed };
}
