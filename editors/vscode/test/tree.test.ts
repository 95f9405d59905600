import assert from "node:assert/strict";
import { test } from "node:test";
import { type Row, Tree } from "../src/views/tree";

test("only the rows that look different are redrawn, and the others get the new subject", () => {
  const tree = new Tree();
  const redrawn: unknown[] = [];
  tree.onDidChangeTreeData((rows) => redrawn.push(rows?.map(({ key }) => key) ?? "all"));
  const show = (flow: string, ...children: Row[]) => tree.showRows([{ key: "flow", flow, children }]);

  show("first", { key: "a", description: "changed" }, { key: "b" });
  const [heading] = tree.getChildren();
  show("second", { key: "a", description: "changed" }, { key: "b" });
  assert.equal(heading?.flow, "second");
  show("second", { key: "a" }, { key: "b" });
  assert.equal(tree.getChildren(heading)[0]?.description, undefined);
  show("second", { key: "b" }, { key: "a" });
  tree.showRows([]);
  assert.deepEqual(redrawn, ["all", ["a"], ["flow"], "all"]);
});
