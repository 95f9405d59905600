/** Verdicts, a person's own claims, and the baseline. */
import { env, Uri } from "vscode";
import { openClaimTypePage } from "../manual";
import type { Claim } from "../protocol";
import { pick } from "../questions";
import type { Subject } from "../views/tree";
import { capitalised, counted, fileName, oneLine } from "../words";
import { activeFile, choose, given, lacking, selection } from "./asking";
import type { Commands, Kit } from "./kit";
import { JUDGED, OWN } from "./targets";

const SEVERITIES = ["critical", "high", "medium", "low", "info"];
const VERDICTS = [
  { value: "accept", label: "Accept", description: "It is a real problem" },
  { value: "reject", label: "Reject…", description: "It is no problem, and is set apart" },
  { value: "modify", label: "Change the severity…", description: "It is real, but more or less serious" },
  { value: "defer", label: "Defer", description: "Decide later" },
];
const WITHDRAW = { value: "withdraw", label: "Withdraw the verdict" };

/** By workspace. */
type Ids = Map<string, string[]>;

const idsOf = (claims: Map<string, Claim[]>, isWanted = (_: Claim) => true): Ids =>
  new Map([...claims].map(([root, listed]) => [root, listed.filter(isWanted).map(({ id }) => id)]));

export function claimCommands({ operations, targets, questions }: Kit): Commands {
  /** The claims are named one by one, so that one that has joined a heading since is not judged. */
  async function judge(verb: string, ids: Ids): Promise<void> {
    const filled = [...ids].filter(([, listed]) => listed.length > 0);
    const isOne = filled.flatMap(([, listed]) => listed).length === 1;
    const severities = SEVERITIES.map((value) => ({ value, label: capitalised(value) }));
    const severity =
      verb === "modify"
        ? given(await pick(`${isOne ? "Its" : "Their"} severity should be`, severities))
        : undefined;
    // The server would ask once for each folder.
    const needsReason = filled.length > 1 && (verb === "reject" || verb === "modify");
    const why = needsReason ? given(await questions.reason("Why do you say so of these claims?")) : undefined;
    for (const [root, id] of filled) {
      given(await operations.run(`feedback.${verb}`, { root, id, severity, why, announce: true }));
    }
  }

  const verdict = (verb: string): Commands[string] => {
    return async (subject) => judge(verb, idsOf(await targets.severalClaims(subject)));
  };

  async function changeBaseline(subject: Subject, fields: { prune: true } | { clear: true }): Promise<void> {
    const root = await targets.root(subject);
    await operations.runSlowly("Changing the baseline", "baseline", { root, ...fields, announce: true });
  }

  return {
    accept: verdict("accept"),
    reject: verdict("reject"),
    modify: verdict("modify"),
    defer: verdict("defer"),
    withdrawVerdict: async (subject) =>
      judge("withdraw", idsOf(await targets.severalClaims(subject, JUDGED))),

    async judge(subject) {
      const chosen = await targets.severalClaims(subject);
      const claims = [...chosen.values()].flat();
      const [first] = claims;
      const about =
        first && claims.length === 1 ? `${first.title} at ${first.place}` : counted(claims.length, "claim");
      const offered = claims.some(JUDGED.includes) ? [...VERDICTS, WITHDRAW] : VERDICTS;
      const verb = given(await pick(`Your verdict on ${oneLine(about)}`, offered));
      await judge(verb, idsOf(chosen, verb === "withdraw" ? JUDGED.includes : undefined));
    },

    async judgeGroup(subject) {
      const { root, group } = await targets.group(subject);
      const question = `${group.claim_ids.length} claims with one cause: ${oneLine(group.message)}`;
      await judge(given(await pick(question, VERDICTS)), new Map([[root, group.claim_ids]]));
    },

    async pinClaim(subject) {
      for (const [root, ids] of idsOf(await targets.severalClaims(subject))) {
        for (const claim of ids) {
          given(await operations.run("evidence.add", { root, claim, announce: true }));
        }
      }
    },

    async explainType(subject) {
      const { claim } = await targets.claim(subject);
      await openClaimTypePage(claim.page_uri ?? lacking("The manual has no page on this type of claim."));
    },

    async openCwe(subject) {
      const { claim } = await targets.claim(subject);
      await env.openExternal(Uri.parse(claim.cwe_uri ?? lacking("This claim has no CWE.")));
    },

    addClaim: () => operations.run("claims.add", { ...selection(), announce: true }),

    async withdraw(subject) {
      const { root, claim } = await targets.claim(subject, OWN);
      await operations.run("claims.remove", { root, id: claim.id, announce: true });
    },

    async baseline(subject) {
      const root = await targets.root(subject);
      await choose(`Set the standing claims in ${fileName(root)} apart, as known debt?`, [
        "Record the baseline",
      ]);
      await operations.runSlowly("Recording the baseline", "baseline", { root, announce: true });
    },

    pruneBaseline: (subject) => changeBaseline(subject, { prune: true }),
    clearBaseline: (subject) => changeBaseline(subject, { clear: true }),

    async review() {
      const file = activeFile();
      const fields = { paths: [file.fsPath], uri: file.toString(), announce: true };
      await operations.runSlowly("Reviewing", "review", fields);
    },
  };
}
