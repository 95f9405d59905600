/** The way to an operation that has no command of its own. */
import { window } from "vscode";
import type { Server } from "../server";
import { choose, given } from "./asking";
import type { Commands, Kit } from "./kit";

export function anyOperation({ operations, targets, pages }: Kit, server: Server): Commands[string] {
  return async (subject) => {
    const root = await targets.root(subject);
    const operation = await choose("Which operation?", server.operations());
    const prompt = `The options of "claimant ${operation.replace(".", " ")}" as JSON, such as {"id": "100"}`;
    const typed = given(
      await window.showInputBox({ prompt, value: "{}", valueSelection: [1, 1], validateInput }),
    );
    const result = given(await operations.runSlowly(operation, operation, { root, ...JSON.parse(typed) }));
    await pages.show(root, "Result.json", JSON.stringify(result, null, 2));
  };
}

function validateInput(text: string): string | undefined {
  try {
    return JSON.parse(text)?.constructor === Object ? undefined : "Give a JSON object.";
  } catch (error) {
    return `${error}`;
  }
}
