import { fileName } from "../words";
import type { Commands, Kit } from "./kit";
import { activeFile, choose, OWN, selection } from "./targets";

const SEVERITIES = ["critical", "high", "medium", "low", "info"];

export function claimCommands({ operations, targets }: Kit): Commands {
  const verdict = (verb: string): Commands[string] => {
    return async (subject) => {
      const { root, claim } = await targets.claim(subject);
      const severity = verb === "modify" ? await choose("Its severity should be", SEVERITIES) : undefined;
      await operations.run(`feedback.${verb}`, { root, id: claim.id, severity, announce: true });
    };
  };
  return {
    accept: verdict("accept"),
    reject: verdict("reject"),
    modify: verdict("modify"),
    defer: verdict("defer"),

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
