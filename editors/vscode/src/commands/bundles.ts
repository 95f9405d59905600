/** Prompts and bundles. Each command tells the server which file is in front, and the server acts on it. */
import { env, Uri, window, workspace } from "vscode";
import { invoking, say } from "../messages";
import { type About, PREVIEW_PAGE, SCHEME, showBeside } from "../pages";
import { fileInFront } from "../places";
import type { Arguments, Assembly, Choice, WorkspaceEvidence } from "../protocol";
import { pick } from "../questions";
import type { Subject } from "../views/tree";
import { counted, inert } from "../words";
import { askForNumber, given, lacking } from "./asking";
import type { Commands, Kit } from "./kit";

export const REPLY_PAGE = "Reply.md";

export interface Front extends About {
  root: string;
}

export async function frontOf({ targets, pages, reports }: Kit, subject: Subject): Promise<Front> {
  const report = subject.file ? undefined : reports.inFront();
  if (report) {
    return { root: report.root, file: report.bundle };
  }
  const file = subject.file ?? fileInFront();
  const about = file?.scheme === SCHEME ? pages.about(file) : { file };
  return { ...about, root: await targets.root({ ...subject, file }) };
}

export function bundleCommands(kit: Kit): Commands {
  const { operations, targets, pages } = kit;
  const front = (subject: Subject) => frontOf(kit, subject);

  async function write(from: Front, fields: Arguments): Promise<void> {
    const assembly = await assemble(kit, from, fields);
    const written = { root: from.root, file: Uri.file(given(assembly.prompt_path ?? undefined)) };
    await showBeside(written.file);
    say(outcome(assembly.summary, assembly), {
      Copy: invoking("copy", written),
      Verify: invoking("verify", written),
      Submit: invoking("submit", written),
      ...(assembly.signed ? {} : { "Choose a Signing Key": invoking("chooseKey", written) }),
    });
  }

  return {
    assemble: async (subject) => write(await front(subject), {}),
    async assembleWithOptions(subject) {
      const workspace = await targets.collection(await targets.root(subject));
      await write({ root: workspace.root }, await askForOptions(workspace));
    },

    async copy(subject) {
      const from = await front(subject);
      refuseUnsaved(from.file);
      const assembly = from.preview?.prompt ? from.preview : await assemble(kit, from, { to: "clipboard" });
      await env.clipboard.writeText(assembly.prompt ?? "");
      const copied = `Copied the prompt (${counted(assembly.tokens, "token")}).`;
      say(assembly.copied_from ? assembly.summary : outcome(copied, assembly));
    },

    preview: async (subject) => showPreview(kit, await front(subject), {}),

    async submit(subject) {
      const fields = bundleIn(await front(subject));
      pages.forget(REPLY_PAGE);
      const reply = await operations.runSlowly<{ summary: string }>(
        "Waiting for your agent",
        "flow.submit",
        fields,
      );
      say(given(reply).summary);
    },
  };
}

/** The options of an earlier assembly may name another flow, or filter out what was just gathered. */
export const previewCurrentFlow = (kit: Kit, root: string) =>
  showPreview(kit, { root }, { keep_options: false });

async function showPreview(kit: Kit, from: Front, fields: Arguments): Promise<void> {
  const preview = await assemble(kit, from, { ...fields, dry_run: true });
  const file = await kit.pages.show(from.root, PREVIEW_PAGE, preview.prompt ?? "", { preview });
  say(outcome(preview.summary, preview), {
    Assemble: invoking("assemble", { file }),
    Copy: invoking("copy", { file }),
  });
}

async function assemble(
  { operations }: Kit,
  { root, file, preview }: Front,
  fields: Arguments,
): Promise<Assembly> {
  const options = preview ? preview.options : { uri: addressOf(file), keep_options: true };
  const request = { root, ...options, ...fields };
  return given(await operations.runSlowly<Assembly>("Assembling", "flow.assemble", request));
}

const addressOf = (file?: Uri) => (file?.scheme === "file" ? file.toString() : undefined);

export function bundleIn({ root, file, preview }: Front): Arguments {
  if (preview) {
    lacking("This is a preview, which no bundle holds yet. Assemble it first.");
  }
  refuseUnsaved(file);
  return { root, uri: addressOf(file) };
}

/** The server knows only files, and would take the workspace's bundle for an untitled one or one from git. */
function refuseUnsaved(file?: Uri): void {
  if (!file || addressOf(file)) {
    return;
  }
  const text = workspace.textDocuments.find(({ uri }) => `${uri}` === `${file}`)?.getText() ?? "";
  if (/(\.mdctx|bundle[^/]*\.json)$/i.test(file.path) || text.includes('"evidence_signature"')) {
    lacking("What is in front is not a file on disk. Save it as one first.");
  }
}

function outcome(headline: string, { left_out, notes }: Assembly): string {
  const leftOut = left_out.map((item) => `Left out E${item.evidence_id}: ${item.reason}`);
  return [headline, ...leftOut, ...notes].join(" ");
}

async function askForOptions({ choices, evidence }: WorkspaceEvidence): Promise<Arguments> {
  const tags = [...new Set(evidence.flatMap((pin) => pin.tags))]
    .sort()
    .map((tag) => ({ label: tag, value: tag }));
  async function several(placeHolder: string, offered: Choice[]): Promise<string[]> {
    const items = offered.map(({ label, value }) => ({ label: inert(label), value }));
    const chosen = given(await window.showQuickPick(items, { placeHolder, canPickMany: true }));
    return chosen.map(({ value }) => value);
  }
  const options = [
    { name: "smart", label: "Put the most relevant pins first", ask: async () => true },
    {
      name: "budget",
      label: "Set the token budget",
      ask: () => askForNumber("The most tokens that the prompt may have"),
    },
    { name: "max_evidence", label: "Limit the number of pins", ask: () => askForNumber("The most pins") },
    {
      name: "min_relevance",
      label: "Only from a relevance up",
      ask: async () => given(await pick("At least", choices.relevance)),
    },
    { name: "type", label: "Only some types", ask: () => several("Types to include", choices.type) },
    { name: "tags", label: "Only some tags", ask: () => several("Tags to include", tags) },
    { name: "exclude_tags", label: "Leave out some tags", ask: () => several("Tags to leave out", tags) },
  ];
  const fields: Arguments = {};
  for (const option of given(
    await window.showQuickPick(options, { canPickMany: true, placeHolder: "Assemble with" }),
  )) {
    fields[option.name] = await option.ask();
  }
  return fields;
}
