/** Grouping and filtering the claims, and stepping through those that have no verdict. */
import { commands, type QuickPickItem, QuickPickItemKind, Uri, window } from "vscode";
import { invoking, mention, say } from "../messages";
import { exactSelectionIn, isCursorAtStart, showWithHover } from "../places";
import type { Arguments, Claim, ClaimsOptions } from "../protocol";
import { pick, searchAsTyped } from "../questions";
import type { Server } from "../server";
import { type ClaimsView, isFiltering } from "../views/claims";
import { capitalised, counted } from "../words";
import { given, lacking } from "./asking";
import type { Commands, Kit } from "./kit";

const NO_FILTER = { text: "", basis: [], exposure: [], new: false, unjudged: false };

interface Next {
  claim: (Claim & { root: string }) | null;
  left: number;
}

interface FilterItem extends QuickPickItem {
  option?: keyof ClaimsOptions;
  value?: string;
}

export function triageCommands({ knowledge, targets }: Kit, server: Server, view: ClaimsView): Commands {
  const choices = () => knowledge.claims[0]?.choices ?? lacking("Open a folder or a Python file first.");

  /** Working out what is new on the branch can take seconds. */
  const arrange = async (change: ClaimsOptions) =>
    window.withProgress({ location: { viewId: "claimant.claims" } }, () => knowledge.arrangeClaims(change));

  /** The claim at the cursor, or else the one last stepped to, whose path the user may have followed. */
  function start(): Arguments {
    const [editor, visited] = [window.activeTextEditor, targets.visited];
    const isAtOther = knowledge.claims.flatMap(({ claims }) => claims).some(targets.claimAtCursor());
    if (visited && (isCursorAtStart(visited) || !isAtOther)) {
      return { after: visited.id };
    }
    const here = editor && isAtOther ? exactSelectionIn(editor) : undefined;
    return here ? { uri: here.uri, position: here.range.start } : {};
  }

  async function step(backwards: boolean): Promise<void> {
    const params = { view: knowledge.claimsOptions, backwards, ...start() };
    const { claim, left } = await server.request<Next>("claimant/nextClaim", params);
    if (!claim) {
      return nothingLeft();
    }
    targets.visited = claim;
    await view.select(claim.root, claim);
    await showWithHover(claim);
    mention(`${counted(left, "claim")} left to judge`);
  }

  function nothingLeft(): void {
    if (knowledge.claims.some(({ indexing, stopped }) => indexing || stopped.length > 0)) {
      say("The analysis has not finished, so there is no claim to go to yet.");
    } else if (isFiltering(knowledge.claimsOptions)) {
      say("No claim that the filter shows lacks a verdict.", {
        "Clear Filter": invoking("clearClaimFilter"),
      });
    } else {
      say("No standing claim lacks a verdict.", { "Write Report…": invoking("writeReport") });
    }
  }

  return {
    nextClaim: () => step(false),
    previousClaim: () => step(true),
    clearClaimFilter: () => arrange(NO_FILTER),

    async groupClaims() {
      const { group_by } = choices();
      const current = knowledge.claimsOptions.group_by ?? group_by[0]?.value;
      await arrange({ group_by: given(await pick("Group the claims by", group_by, current)) });
    },

    async searchClaims() {
      await commands.executeCommand("claimant.claims.focus");
      const prompt = "Show only the claims with these words, such as a type, a file or a route";
      await searchAsTyped(prompt, knowledge.claimsOptions.text ?? "", (text) => arrange({ text }));
    },

    async filterClaims() {
      const now = knowledge.claimsOptions;
      const listed = (option: "basis" | "exposure", heading: string): FilterItem[] => [
        { label: heading, kind: QuickPickItemKind.Separator },
        ...choices()[option].map(({ label, value }) => ({
          label: capitalised(label),
          picked: now[option]?.includes(value),
          option,
          value,
        })),
      ];
      const items: FilterItem[] = [
        { label: "New on this branch", option: "new", picked: now.new },
        { label: "Not judged yet", option: "unjudged", picked: now.unjudged },
        ...listed("basis", "Basis"),
        ...listed("exposure", "Who can reach it"),
      ];
      const placeHolder = "Show only the claims that are… Tick nothing to show all.";
      const chosen = given(await window.showQuickPick(items, { canPickMany: true, placeHolder }));
      const values = (name: string) =>
        chosen.filter(({ option }) => option === name).map(({ value }) => value ?? "");
      await arrange({
        new: values("new").length > 0,
        unjudged: values("unjudged").length > 0,
        basis: values("basis"),
        exposure: values("exposure"),
      });
    },

    async openSettings(subject) {
      const stopped = knowledge.claims.find(({ stopped }) => stopped.length > 0);
      const root = subject.root ?? stopped?.root ?? (await targets.root(subject));
      const workspace = knowledge.claims.find((one) => one.root === root);
      if (workspace?.settings_uri) {
        await window.showTextDocument(Uri.parse(workspace.settings_uri));
      } else if (workspace?.stopped.length) {
        server.log.show();
      } else {
        lacking("This folder has no settings file. Create claimant.toml in it to change what is analysed.");
      }
    },
  };
}
