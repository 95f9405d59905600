/** Reports for a client: of a fresh bundle, or of one that exists. */
import { commands, Uri, workspace } from "vscode";
import { currentPins, flowTitle } from "../knowledge";
import { type Buttons, invoking, say, warn } from "../messages";
import type { Report } from "../protocol";
import { pick } from "../questions";
import { given } from "./asking";
import { bundleIn, frontOf } from "./bundles";
import type { Commands, Kit } from "./kit";

export function reportCommands(kit: Kit): Commands {
  const { operations, targets, reports } = kit;

  async function askForScope(root: string): Promise<string> {
    const collection = await targets.collection(root);
    const whole = {
      value: "workspace",
      label: "The whole workspace",
      description: "Every finding, route and sink",
    };
    const flow = {
      value: "flow",
      label: collection.flow ? `The flow "${flowTitle(collection, collection.flow)}"` : "The pinned code",
      description: "Its pins, and the findings that they touch",
    };
    const hasPins = currentPins(collection).some(({ state }) => state === "active");
    return hasPins ? given(await pick("Write a report on", [whole, flow])) : whole.value;
  }

  async function open(root: string, report: Report, bundle?: Uri): Promise<void> {
    const written = report.output_path ? Uri.file(report.output_path) : undefined;
    const html = written ? Buffer.from(await workspace.fs.readFile(written)).toString() : (report.text ?? "");
    reports.show({ root, html, bundle });
  }

  const print = { "Open in Browser to Print": invoking("openReportInBrowser") };

  return {
    async writeReport(subject) {
      const { root } = await frontOf(kit, subject);
      const fields = { root, scope: await askForScope(root), format: "html" };
      const report = given(await operations.runSlowly<Report>("Writing the report", "report", fields));
      await open(root, report, report.bundle_path ? Uri.file(report.bundle_path) : undefined);
      const sign: Buttons = report.signed ? {} : { "Choose a Signing Key": invoking("chooseKey", { root }) };
      const showFiles = () =>
        commands.executeCommand("revealInExplorer", Uri.file(report.output_path ?? root));
      tell(report, { ...print, "Show Files": showFiles, ...sign });
    },

    async report(subject) {
      const from = await frontOf(kit, subject);
      const report = given(await operations.run<Report>("report", { ...bundleIn(from), format: "html" }));
      await open(from.root, report, from.file);
      tell(report, print);
    },
  };
}

function tell({ summary, warnings }: Report, buttons: Buttons): void {
  (warnings.length ? warn : say)([summary, ...warnings].join(" "), buttons);
}
