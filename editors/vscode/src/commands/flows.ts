import { QuickPickItemKind, Uri, window } from "vscode";
import type { Arguments, Flow } from "../protocol";
import { counted, inert } from "../words";
import type { Commands, Kit } from "./kit";
import { given } from "./targets";

export function flowCommands({ operations, targets }: Kit): Commands {
  const listFlows = async (root: string) =>
    given(await operations.run<{ flows: Flow[] }>("flow.list", { root })).flows;

  async function create(root: string): Promise<void> {
    const fields = [
      { name: "title", prompt: "Title of the new flow, such as: Fix the search injection" },
      { name: "request", prompt: "What should the reader of the bundle do? (optional)" },
    ];
    await operations.prompt({ command: "claimant.flow.create", arguments: { root }, fields });
  }

  return {
    newFlow: async (subject) => create(await targets.root(subject)),

    async switchFlow(subject) {
      const root = await targets.root(subject);
      if (subject.flow) {
        return operations.change("flow.switch", { root, name: subject.flow });
      }
      const flows = await listFlows(root);
      const items: { label: string; description?: string; kind?: QuickPickItemKind; to?: Arguments }[] = [
        ...flows.map((flow) => ({
          label: inert(flow.title),
          description: counted(flow.items, "pin") + (flow.current ? " · current" : ""),
          to: { name: flow.slug },
        })),
        { label: "", kind: QuickPickItemKind.Separator },
        { label: "$(add) New flow…" },
        ...(flows.some((flow) => flow.current)
          ? [{ label: "$(circle-slash) No flow", to: { none: true } }]
          : []),
      ];
      const { to } = given(
        await window.showQuickPick(items, {
          placeHolder: "A flow is the task that you collect evidence for",
        }),
      );
      await (to ? operations.change("flow.switch", { root, ...to }) : create(root));
    },

    async openFlow(subject) {
      const flows = await listFlows(await targets.root(subject));
      await window.showTextDocument(Uri.file(given(flows.find((flow) => flow.slug === subject.flow)).path));
    },
  };
}
