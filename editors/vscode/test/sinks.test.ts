import assert from "node:assert/strict";
import { type TestContext, test } from "node:test";
import { EventEmitter } from "vscode";
import type { Sink, WorkspaceSinks } from "../src/protocol";
import { SinksView } from "../src/views/sinks";
import { at, clock, nextView } from "./rig";

function sink(status: Sink["status"], file: string): Sink {
  const facts = { title: "SQL injection", severity: "high", exposure: null, operation: "run", reason: "Why" };
  return {
    ...at(file, 9),
    ...facts,
    id: file,
    status,
    trail_end_at: status === "open" ? at("end.py", 2) : null,
  };
}

const LISTED = {
  summary: "3 sinks.",
  counts: { reached: 0, safe: 1, reviewed: 0, open: 2 },
  sinks: [sink("open", "z.py"), sink("open", "a.py"), sink("safe", "m.py")],
};

function sinksView(t: TestContext, answer: () => Partial<WorkspaceSinks>) {
  const view = nextView(t);
  const request = t.mock.fn(async () => ({ workspaces: [{ root: "/shop", ...answer() }] }));
  const sinksChanged = new EventEmitter<void>();
  new SinksView({ health: "running", request, sinksChanged, healthChanged: new EventEmitter() } as never);
  return { view, sinksChanged, asked: () => request.mock.callCount() };
}

test("only a visible view asks, and once for a burst of changes", async (t) => {
  const pass = clock(t);
  const { view, sinksChanged, asked } = sinksView(t, () => LISTED);
  for (const [visible, onShowing, afterBurst] of [
    [false, 0, 0],
    [true, 1, 2],
    [false, 2, 2],
  ] as const) {
    await view.setVisible(visible);
    sinksChanged.fire();
    sinksChanged.fire();
    assert.equal(asked(), onShowing);
    await pass(1000);
    assert.equal(asked(), afterBurst);
  }
});

test("every status has its count, and the open sinks keep their rank", async (t) => {
  const { view } = sinksView(t, () => LISTED);
  await view.setVisible(true);
  const counts = view.rows().map((row) => `${row.label} ${row.description}`);
  assert.deepEqual(counts, ["Reached 0", "Open 2", "Reviewed 0", "Safe 1"]);
  const open = view.rows()[1]?.children ?? [];
  assert.deepEqual(
    open.map((row) => row.label),
    ["z.py:9", "a.py:9"],
  );
  assert.equal(`${open[0]?.children?.[0]?.command?.arguments?.[0]}`, "file:///shop/end.py");
});

const WITHOUT_A_LIST: [RegExp, () => Partial<WorkspaceSinks>][] = [
  [/Analysing/, () => ({ indexing: true, counts: null, sinks: [] })],
  [/analysis failed/, () => ({ summary: "", counts: null, sinks: [] })],
  [/could not be listed\. Out of memory/, () => assert.fail("Out of memory")],
];

for (const [message, answer] of WITHOUT_A_LIST) {
  test(`a view with no list shows no counts, and says ${message}`, async (t) => {
    const { view } = sinksView(t, answer);
    await view.setVisible(true);
    assert.deepEqual(view.rows(), []);
    assert.match(view.message ?? "", message);
  });
}
