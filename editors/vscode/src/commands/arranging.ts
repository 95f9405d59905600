/** The order of pins, their flows and their relations, and stepping through them. */
import { currentPins } from "../knowledge";
import { mention } from "../messages";
import { atCursor, isCursorAtStart, isPlaced, placeOfPin, show } from "../places";
import type { Pin } from "../protocol";
import { pick } from "../questions";
import { type EvidenceView, labelOf } from "../views/evidence";
import type { Subject } from "../views/tree";
import { capitalised, counted, isPutAway, oneLine } from "../words";
import { given, lacking, pickPin } from "./asking";
import type { Commands, Kit } from "./kit";
import { pinsOfRow } from "./targets";

export function arrangingCommands({ operations, targets }: Kit, view: EvidenceView): Commands {
  let visited: Pin | undefined;

  async function step(subject: Subject, by: 1 | -1): Promise<void> {
    const [isHere, last] = [atCursor(), visited];
    const isAtLast = last && isCursorAtStart(placeOfPin(last));
    const root = await targets.root(subject);
    const pins = currentPins(await targets.collection(root)).filter(isPlaced);
    // Pins can overlap, so the cursor alone does not say which one was reached.
    const reached = pins.findIndex(({ uid }) => uid === last?.uid);
    const here = isAtLast || !pins.some(isHere) ? reached : pins.findIndex(isHere);
    const index = here < 0 ? (by > 0 ? 0 : pins.length - 1) : (here + by + pins.length) % pins.length;
    const pin = pins[index] ?? lacking("This flow has no pin to go to.");
    visited = pin;
    await view.select(root, pin);
    await show({ uri: pin.uri, range: { start: pin.range.start, end: pin.range.start } });
    mention(`Pin ${index + 1} of ${pins.length}: ${oneLine(pin.label)}`);
  }

  async function shift(subject: Subject, by: 1 | -1): Promise<void> {
    for (const [root, chosen] of await targets.severalPins(subject)) {
      const id = chosen.map(({ uid }) => uid);
      const peers = (await targets.pins(root)).filter(
        (pin) => !isPutAway(pin) && pin.flow === chosen[0]?.flow,
      );
      const isChosen = ({ uid }: Pin) => id.includes(uid);
      const neighbour = peers[(by > 0 ? peers.findLastIndex(isChosen) : peers.findIndex(isChosen)) + by];
      if (neighbour) {
        const moved = peers.filter(isChosen).map(({ uid }) => uid);
        await operations.change("evidence.move", {
          root,
          id: moved,
          [by > 0 ? "after" : "before"]: neighbour.uid,
        });
      }
    }
  }

  return {
    nextPin: (subject) => step(subject, 1),
    previousPin: (subject) => step(subject, -1),
    moveUp: (subject) => shift(subject, -1),
    moveDown: (subject) => shift(subject, 1),

    async moveToFlow(subject) {
      for (const [root, pins] of await targets.severalPins(subject, pinsOfRow)) {
        const { flows } = await targets.collection(root);
        if (flows.length === 0) {
          lacking("There is no flow to move it to. Start one with New Flow.");
        }
        const choices = [
          ...flows.map(({ title, slug, items }) => ({
            label: title,
            value: slug,
            description: counted(items, "pin"),
          })),
          { label: "In every flow", value: "", description: "It enters every bundle" },
        ];
        const flow = given(await pick(`Move ${counted(pins.length, "pin")} to`, choices));
        await operations.run("evidence.move", { root, id: pins.map(({ uid }) => uid), flow, announce: true });
      }
    },

    async relate(subject) {
      const { root, pin } = await targets.pin(subject);
      const { evidence, choices } = await targets.collection(root);
      const others = evidence.filter((other) => other.uid !== pin.uid && !isPutAway(other));
      if (others.length === 0) {
        lacking("There is no other pin to relate it to.");
      }
      const name = `"${oneLine(pin.label)}"`;
      const relation = given(await pick(`How is ${name} related to the other pin?`, choices.relation));
      const other = await pickPin(`${name} ${labelOf(choices.relation, relation).toLowerCase()}…`, others);
      await operations.change("evidence.relate", { root, id: pin.uid, other: other.uid, relation });
    },

    async unrelate(subject) {
      const { root, pin } = await targets.pin(subject);
      if (pin.relations.length === 0) {
        lacking(`E${pin.evidence_id} is related to no other pin.`);
      }
      const choices = pin.relations.map((value) => ({
        label: capitalised(value.label),
        description: oneLine(value.other_label),
        value,
      }));
      const { uid, relation, outgoing } =
        subject.relation ?? given(await pick("Remove which relation?", choices));
      const [id, other] = outgoing ? [pin.uid, uid] : [uid, pin.uid];
      await operations.change("evidence.unrelate", { root, id, other, relation });
    },
  };
}
