import { QuickPickItemKind, Uri, window } from "vscode";
import type { Arguments, Flow } from "../protocol";
import { pick } from "../questions";
import type { Subject } from "../views/tree";
import { counted, inert } from "../words";
import { given, lacking } from "./asking";
import type { Commands, Kit } from "./kit";

export function flowCommands({ operations, targets }: Kit): Commands {
  const listFlows = async (root: string) =>
    given(await operations.run<{ flows: Flow[] }>("flow.list", { root })).flows;

  async function flowOf({ flow: slug }: Subject, root: string, question: string): Promise<Flow> {
    const flows = await listFlows(root);
    if (flows.length === 0) {
      lacking("There is no flow yet.");
    }
    const choices = flows.map((flow) => ({
      label: flow.title,
      description: counted(flow.items, "pin"),
      value: flow,
    }));
    const current = flows.find((flow) => flow.current);
    return given(slug ? flows.find((flow) => flow.slug === slug) : await pick(question, choices, current));
  }

  async function create(root: string): Promise<void> {
    const fields = [
      { name: "title", prompt: "Title of the new flow, such as: Fix the search injection" },
      { name: "request", prompt: "What should the reader of the bundle do? (optional)", multiline: true },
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
      const flow = await flowOf(subject, await targets.root(subject), "Edit which flow's task?");
      await window.showTextDocument(Uri.file(flow.path));
    },

    async renameFlow(subject) {
      const root = await targets.root(subject);
      const { slug, title } = await flowOf(subject, root, "Rename which flow?");
      const validateInput = (value: string) => (value.trim() ? undefined : "A flow needs a title.");
      const typed = await window.showInputBox({
        prompt: "The flow's new title",
        value: title,
        validateInput,
      });
      await operations.change("flow.rename", { root, name: slug, title: given(typed).trim() });
    },

    async deleteFlow(subject) {
      const root = await targets.root(subject);
      const { slug } = await flowOf(subject, root, "Delete which flow?");
      await operations.run("flow.delete", { root, name: slug, announce: true });
    },
  };
}
