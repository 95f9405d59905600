import assert from "node:assert/strict";
import { test } from "node:test";
import { moveOnto } from "../src/views/pin-dragging";
import { pin } from "./rig";

const [a, b, c] = ["a", "b", "c"].map((uid) => ({ ...pin(uid), flow: "first" }));
const shared = { ...pin("shared"), flow: null };
const archived = { ...pin("old", "archived"), flow: "first" };
const order = [a, b, c, shared, archived].flatMap((one) => one ?? []);

test("a dragged pin takes the place of the pin that it is dropped on", () => {
  assert.deepEqual(moveOnto({ pin: c }, ["b", "a"], order), { id: ["a", "b"], flow: "first", after: "c" });
  assert.deepEqual(moveOnto({ pin: a }, ["c"], order), { id: ["c"], flow: "first", before: "a" });
  assert.deepEqual(moveOnto({ pin: shared }, ["a"], order), { id: ["a"], flow: "", before: "shared" });
});

test("a pin that is dropped on a heading joins its flow", () => {
  assert.deepEqual(moveOnto({ flow: "first" }, ["shared"], order), { id: ["shared"], flow: "first" });
  assert.deepEqual(moveOnto({ flow: null }, ["a"], order), { id: ["a"], flow: "" });
});

test("a drop that names no new place moves nothing", () => {
  for (const target of [{ pin: a }, { flow: "first" }, { pin: archived }, {}]) {
    assert.equal(moveOnto(target, ["a"], order), undefined);
  }
});
