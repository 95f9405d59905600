/** Dragging pins to another place in the order, or to another flow. */
import { type DataTransfer, DataTransferItem, type TreeDragAndDropController } from "vscode";
import type { Knowledge } from "../knowledge";
import { say } from "../messages";
import type { Operations } from "../operations";
import type { Arguments, Pin } from "../protocol";
import { isPutAway } from "../words";
import type { Row, Subject } from "./tree";

const MIME = "application/vnd.code.tree.claimant.evidence";

export class PinDragging implements TreeDragAndDropController<Row> {
  readonly dragMimeTypes = [MIME];
  readonly dropMimeTypes = [MIME];

  constructor(
    private readonly knowledge: Knowledge,
    private readonly operations: Operations,
  ) {}

  handleDrag(rows: readonly Row[], transfer: DataTransfer): void {
    const dragged = rows.filter(({ pin, relation }) => pin && !relation && !isPutAway(pin));
    transfer.set(MIME, new DataTransferItem(dragged.map(({ root, pin }) => ({ root, uid: pin?.uid }))));
  }

  async handleDrop(target: Row | undefined, transfer: DataTransfer): Promise<void> {
    const dragged: { root: string; uid: string }[] = transfer.get(MIME)?.value ?? [];
    const workspace = this.knowledge.evidence.find(({ root }) => root === target?.root);
    if (!target || !workspace || !Array.isArray(dragged)) {
      return;
    }
    if (dragged.some(({ root }) => root !== workspace.root)) {
      return say("A pin stays in the folder that holds its code.");
    }
    const move = moveOnto(
      target,
      dragged.map(({ uid }) => uid),
      workspace.evidence,
    );
    if (move) {
      await this.operations.change("evidence.move", { root: workspace.root, ...move });
    }
  }
}

/** The arguments of `evidence.move`. A tree has no gaps to drop into, so a pin takes the place of its target. */
export function moveOnto(
  { pin: target, flow }: Subject,
  uids: string[],
  order: Pin[],
): Arguments | undefined {
  const pins = order.filter(({ uid }) => uids.includes(uid));
  const [first, id] = [pins[0], pins.map(({ uid }) => uid)];
  if (!first) {
    return undefined;
  }
  if (!target) {
    return flow === undefined || pins.every((pin) => pin.flow === flow)
      ? undefined
      : { id, flow: flow ?? "" };
  }
  if (id.includes(target.uid) || isPutAway(target)) {
    return undefined;
  }
  const isDownward =
    first.flow === target.flow && order.indexOf(first) < order.findIndex(({ uid }) => uid === target.uid);
  return { id, flow: target.flow ?? "", [isDownward ? "after" : "before"]: target.uid };
}
