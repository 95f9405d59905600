/** One extension cannot remove another's diagnostics, so this explains the overlap and offers settings. */
import { ConfigurationTarget, extensions, type Memento, workspace } from "vscode";
import { fail, say } from "./messages";

interface Overlap {
  extension: string;
  explanation: string;
  setting: string;
  ended(current: unknown): unknown;
}

const OVERLAPS: Overlap[] = [
  {
    extension: "charliermarsh.ruff",
    explanation:
      "The Ruff extension shows its security findings (S rules) even where Claimant merges or refutes them. " +
      'With tools = ["ruff"] in claimant.toml, Claimant shows those that stand, so Ruff need not.',
    setting: "ruff.lint.ignore",
    ended: (current) => [...new Set([...(Array.isArray(current) ? current : []), "S"])],
  },
  {
    extension: "ms-python.vscode-pylance",
    explanation:
      "Pylance and Claimant both report a value that may be None, so a line can be marked twice. " +
      "Pylance also warns from annotations alone, which Claimant does not.",
    setting: "python.analysis.diagnosticSeverityOverrides",
    ended: (current) => ({
      ...(current as object | undefined),
      reportOptionalMemberAccess: "none",
      reportOptionalSubscript: "none",
    }),
  },
];

const present = () => OVERLAPS.filter((overlap) => extensions.getExtension(overlap.extension));

export async function explainOverlapOnce(memory: Memento): Promise<void> {
  for (const overlap of present()) {
    const key = `explained:${overlap.extension}`;
    if (!memory.get(key)) {
      await memory.update(key, true);
      explain(overlap);
    }
  }
}

export function explainOverlap(): void {
  const overlaps = present();
  overlaps.forEach(explain);
  if (overlaps.length === 0) {
    say("Neither Ruff's extension nor Pylance is enabled, so nothing overlaps with Claimant.");
  }
}

function explain(overlap: Overlap): void {
  say(`${overlap.explanation} The ${overlap.setting} setting ends the overlap.`, {
    "Set for This Workspace": () => end(overlap),
    "Keep Both": () => undefined,
  });
}

async function end({ setting, ended }: Overlap): Promise<void> {
  const settings = workspace.getConfiguration();
  try {
    await settings.update(setting, ended(settings.get(setting)), ConfigurationTarget.Workspace);
  } catch (error) {
    fail(`${setting} could not be set. ${error instanceof Error ? error.message : error}`);
  }
}
