/** What a person or a model can do about an open sink. */
import { show } from "../places";
import { askForNumber } from "./asking";
import type { Commands, Kit } from "./kit";
import { OPEN_SINKS, REVIEWED_SINKS } from "./targets";

const REVIEW_BUDGET = 60_000;

export function sinkCommands({ operations, targets }: Kit): Commands {
  return {
    async markReviewed(subject) {
      const { root, sink } = await targets.sink(subject, OPEN_SINKS);
      await operations.prompt({
        command: "claimant.feedback.reject",
        arguments: { root, id: sink.id, announce: true },
        fields: [{ name: "why", prompt: "Why can input do no harm at this sink?", multiline: true }],
      });
    },

    async reopenSink(subject) {
      const { root, sink } = await targets.sink(subject, REVIEWED_SINKS);
      await operations.run("feedback.withdraw", { root, id: sink.id, announce: true });
    },

    async goToTrailEnd(subject) {
      const { sink } = await targets.sink(subject, OPEN_SINKS);
      await show(sink.trail_end_at ?? sink);
    },

    async reviewOpen(subject) {
      const root = await targets.root(subject);
      const budget = await askForNumber(
        "The most tokens to send to your model, for all open sinks and doubtful claims together",
        REVIEW_BUDGET,
      );
      await operations.runSlowly("Reviewing", "review", { root, open: true, budget, announce: true });
    },
  };
}
