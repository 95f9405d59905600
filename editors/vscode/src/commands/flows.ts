import { env, QuickPickItemKind, Uri, window } from "vscode";
import { fail, say } from "../messages";
import { showBeside } from "../pages";
import type { Arguments, Assembly, Flow, Verdict } from "../protocol";
import { counted, fileName, inert } from "../words";
import { type Commands, invoking, type Kit } from "./kit";
import { choose, given } from "./targets";

export const REPLY_PAGE = "Reply.md";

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

export function bundleCommands({ operations, targets, pages }: Kit): Commands {
  const assemble = async (root: string, fields: Arguments) =>
    given(await operations.runSlowly<Assembly>("Assembling", "flow.assemble", { root, ...fields }));

  async function write(root: string, fields: Arguments): Promise<void> {
    const assembly = await assemble(root, fields);
    if (assembly.prompt_path) {
      await showBeside(Uri.file(assembly.prompt_path));
    }
    say(outcome(assembly.summary, assembly), {
      Copy: () => copy(root, fields),
      Verify: invoking("verify", { root }),
      Submit: invoking("submit", { root }),
    });
  }

  async function copy(root: string, fields: Arguments): Promise<void> {
    const assembly = await assemble(root, { ...fields, to: "clipboard" });
    await env.clipboard.writeText(assembly.prompt ?? "");
    say(outcome(`Copied the prompt (${counted(assembly.tokens, "token")}).`, assembly));
  }

  return {
    assemble: async (subject) => write(await targets.root(subject), {}),
    assembleWithOptions: async (subject) => write(await targets.root(subject), await askForOptions()),
    copy: async (subject) => copy(await targets.root(subject), {}),

    async preview(subject) {
      const root = await targets.root(subject);
      const assembly = await assemble(root, { dry_run: true });
      await pages.show(root, "Prompt preview.md", assembly.prompt ?? "");
      say(outcome(assembly.summary, assembly), {
        Assemble: invoking("assemble", { root }),
        Copy: invoking("copy", { root }),
      });
    },

    async verify(subject) {
      const root = await targets.root(subject);
      const verdict = given(
        await operations.run<Verdict>("verify", { root, bundle: openBundle(), fresh: true }),
      );
      const showChecks = () => pages.show(root, "Verification.txt", checklist(verdict));
      (verdict.ok ? say : fail)(verdict.summary, { "Show Checks": showChecks });
    },

    async report(subject) {
      const root = await targets.root(subject);
      const report = given(await operations.run<{ text: string }>("report", { root, bundle: openBundle() }));
      await pages.show(root, "Report.md", report.text);
    },

    async submit(subject) {
      const fields = { root: await targets.root(subject), bundle: openBundle() };
      pages.forget(REPLY_PAGE);
      say(
        given(
          await operations.runSlowly<{ summary: string }>("Waiting for your agent", "flow.submit", fields),
        ).summary,
      );
    },
  };
}

function openBundle(): string | undefined {
  const path = window.activeTextEditor?.document.uri.fsPath ?? "";
  return fileName(path) === "bundle.json" ? path : undefined;
}

/** How to sign comes with every unsigned assembly, and is worth reading once. */
const noted = new Set<string>();

function outcome(headline: string, { left_out, notes }: Assembly): string {
  const leftOut = left_out.map((item) => `Left out E${item.evidence_id}: ${item.reason}`);
  const news = notes.filter((note) => !note.includes("unsigned") || (!noted.has(note) && noted.add(note)));
  return [headline, ...leftOut, ...news].join(" ");
}

function checklist({ summary, checks, freshness }: Verdict): string {
  return [
    summary,
    "",
    ...checks.map((check) => `${check.number}. ${check.status.padEnd(7)}  ${check.name}: ${check.detail}`),
    ...(freshness ?? []).map((item) => `   ${item.status.padEnd(7)}  E${item.evidence_id} ${item.place}`),
    "",
  ].join("\n");
}

async function askForOptions(): Promise<Arguments> {
  const askFor = async (prompt: string, validateInput?: (value: string) => string | undefined) =>
    given(await window.showInputBox({ prompt, validateInput }));
  const number = async (prompt: string) =>
    Number(
      await askFor(prompt, (value) =>
        /^[1-9]\d*$/.test(value) ? undefined : "Give a whole number, such as 4000.",
      ),
    );
  const list = async (prompt: string) => (await askFor(prompt)).split(/[,\s]+/).filter(Boolean);
  const options = [
    { name: "smart", label: "Put the most relevant pins first", ask: async () => true },
    {
      name: "budget",
      label: "Set the token budget",
      ask: () => number("The most tokens that the prompt may have"),
    },
    { name: "max_evidence", label: "Limit the number of pins", ask: () => number("The most pins") },
    {
      name: "min_relevance",
      label: "Only from a relevance up",
      ask: () => choose("At least", ["high", "medium"]),
    },
    { name: "type", label: "Only some types", ask: () => list("Types, such as: bug, test") },
    { name: "tags", label: "Only some tags", ask: () => list("Tags to include") },
    { name: "exclude_tags", label: "Leave out some tags", ask: () => list("Tags to leave out") },
  ];
  const fields: Arguments = {};
  for (const option of given(
    await window.showQuickPick(options, { canPickMany: true, placeHolder: "Assemble with" }),
  )) {
    fields[option.name] = await option.ask();
  }
  return fields;
}
