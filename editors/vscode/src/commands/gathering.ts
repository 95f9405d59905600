/** Gathering a flow for a claim, a sink, a route or a change. Each ends at the preview. */
import { window } from "vscode";
import type { Arguments } from "../protocol";
import { given } from "./asking";
import { previewCurrentFlow } from "./bundles";
import type { Commands, Kit } from "./kit";

export function gatherCommands(kit: Kit): Commands {
  const { operations, targets } = kit;

  async function gather(root: string, about: Arguments): Promise<void> {
    given(await operations.runSlowly("Gathering", "flow.gather", { root, ...about, announce: true }));
    await previewCurrentFlow(kit, root);
  }

  return {
    async gatherClaim(subject) {
      const { root, claim } = await targets.claim(subject);
      await gather(root, { claim: claim.id });
    },

    async gatherSink(subject) {
      const { root, sink } = await targets.sink(subject);
      await gather(root, { claim: sink.id });
    },

    async gatherRoute(subject) {
      const { root, route } = await targets.route(subject);
      await gather(root, { route: route.label });
    },

    async gatherChange(subject) {
      const root = await targets.root(subject);
      const revision = await window.showInputBox({
        prompt: "Gather what has changed since this branch, tag or commit. HEAD gives what is not committed",
        value: "HEAD",
        validateInput: (value) => (value.trim() ? undefined : "Name a revision, such as main."),
      });
      await gather(root, { since: given(revision).trim() });
    },
  };
}
