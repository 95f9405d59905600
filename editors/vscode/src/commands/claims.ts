import { window } from "vscode";
import { fileName, inert, oneLine } from "../words";
import type { Commands, Kit } from "./kit";
import { activeFile, choose, given, OWN, selection } from "./targets";

const SEVERITIES = ["critical", "high", "medium", "low", "info"];
const GROUP_VERDICTS = [
  { label: "Accept all", verb: "accept" },
  { label: "Reject all…", verb: "reject" },
  { label: "Change the severity of all…", verb: "modify" },
  { label: "Defer all", verb: "defer" },
];

export function claimCommands({ operations, targets }: Kit): Commands {
  async function judge(verb: string, root: string, id: string | string[]): Promise<void> {
    const question = `${Array.isArray(id) ? "Their" : "Its"} severity should be`;
    const severity = verb === "modify" ? await choose(question, SEVERITIES) : undefined;
    await operations.run(`feedback.${verb}`, { root, id, severity, announce: true });
  }
  const verdict = (verb: string): Commands[string] => {
    return async (subject) => {
      const { root, claim } = await targets.claim(subject);
      await judge(verb, root, claim.id);
    };
  };
  return {
    accept: verdict("accept"),
    reject: verdict("reject"),
    modify: verdict("modify"),
    defer: verdict("defer"),

    async judgeGroup(subject) {
      const { root, group } = await targets.group(subject);
      const question = inert(`${group.claim_ids.length} claims with one cause: ${oneLine(group.message)}`);
      const chosen = given(await window.showQuickPick(GROUP_VERDICTS, { placeHolder: question }));
      // The claims are named one by one, so that one that has joined since is not judged.
      await judge(chosen.verb, root, group.claim_ids);
    },

    async pinClaim(subject) {
      const { root, claim } = await targets.claim(subject);
      await operations.run("evidence.add", { root, claim: claim.id, announce: true });
    },

    addClaim: () => operations.run("claims.add", { ...selection(), announce: true }),

    async withdraw(subject) {
      const { root, claim } = await targets.claim(subject, OWN);
      await operations.run("claims.remove", { root, id: claim.id, announce: true });
    },

    async baseline(subject) {
      const root = await targets.root(subject);
      await choose(`Hide every standing claim in ${fileName(root)}, as known debt?`, ["Record the baseline"]);
      await operations.runSlowly("Recording the baseline", "baseline", { root, announce: true });
    },

    async review() {
      const file = activeFile();
      const fields = { paths: [file.fsPath], uri: file.toString(), announce: true };
      await operations.runSlowly("Reviewing", "review", fields);
    },
  };
}
