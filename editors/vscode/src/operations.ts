/** Running the server's operations, and asking the user what the server needs to know. */
import { CancellationError, type CancellationToken, ProgressLocation, window, workspace } from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient";
import { type Buttons, fail, mention, say, warn } from "./messages";
import { isSameFile } from "./places";
import type { Arguments, Change, Outcome, Prompt } from "./protocol";
import type { Questions } from "./questions";
import { type Server, Unavailable } from "./server";

/** Each method gives undefined when the user cancelled, or has been shown why it failed. */
export class Operations {
  private undoable: Outcome[] = [];

  constructor(
    private readonly server: Server,
    private readonly questions: Questions,
  ) {
    server.announced.event((outcome) => this.tell(outcome));
  }

  run<Result>(operation: string, fields: Arguments): Promise<Result | undefined> {
    return this.execute(`claimant.${operation}`, fields);
  }

  /** For work that takes long enough to want a Cancel button. */
  async runSlowly<Result>(title: string, operation: string, fields: Arguments): Promise<Result | undefined> {
    const options = { location: ProgressLocation.Notification, title, cancellable: true };
    return window.withProgress(options, (_, token) =>
      this.execute<Result>(`claimant.${operation}`, fields, token),
    );
  }

  /** For a change whose effect is in plain sight: only its warnings interrupt. */
  async change(operation: string, fields: Arguments & { root: string }): Promise<void> {
    const change = await this.run<Change>(operation, fields);
    if (change?.warnings?.length) {
      this.tell({ ...change, root: fields.root });
    } else if (change) {
      this.remember({ ...change, root: fields.root });
      mention(change.message);
    }
  }

  /** Says what a command did, and offers to take it back. */
  tell(outcome: Outcome, next: Buttons = {}): void {
    this.remember(outcome);
    const { message, warnings = [], undo } = outcome;
    const said = [message, ...warnings].filter(Boolean).join(" ");
    if (said) {
      (warnings.length ? warn : say)(said, undo ? { ...next, Undo: () => this.undo(outcome) } : next);
    }
  }

  /** By default the last change, so that repeating it goes further back. */
  async undo(outcome = this.undoable.at(-1)): Promise<void> {
    if (!outcome?.undo || !this.undoable.includes(outcome)) {
      return say(outcome ? "That has been undone already." : "There is nothing to undo.");
    }
    this.undoable = this.undoable.filter((other) => other !== outcome);
    const { operation, arguments: fields } = outcome.undo;
    if (await this.run(operation, { ...fields, root: outcome.root })) {
      mention(`Undone: ${outcome.message}`);
    }
  }

  /** For the views, which show what they can and never interrupt. */
  quietly<Result>(operation: string, fields: Arguments): Promise<Result | undefined> {
    return this.send<Result>(`claimant.${operation}`, fields).catch(() => undefined);
  }

  async execute<Result>(
    command: string,
    fields: Arguments,
    token?: CancellationToken,
  ): Promise<Result | undefined> {
    try {
      await this.server.ensureRunning();
      return (await this.send<Result | null>(command, fields, token)) ?? undefined;
    } catch (error) {
      if (error instanceof ResponseError && error.data?.prompt) {
        return this.prompt(error.data.prompt);
      }
      report(error);
      return undefined;
    }
  }

  /** The client's side of `claimant.prompt`: asks for each field, then runs the command. */
  async prompt<Result>(prompt: Prompt): Promise<Result | undefined> {
    const fields = { ...prompt.arguments };
    const document = workspace.textDocuments.find(
      ({ uri }) => fields.range && isSameFile(`${fields.uri}`, uri),
    );
    const text = document?.getText();
    for (const field of prompt.fields) {
      const answer = await this.questions.ask(field);
      if (answer === undefined) {
        return undefined;
      }
      fields[field.name] = answer;
    }
    // The input box leaves the file free to change, and the range would then name other code.
    if (document?.getText() !== text) {
      fail(`The file changed meanwhile, so select the lines again. You wrote: ${fields.why ?? ""}`);
      return undefined;
    }
    return this.execute(prompt.command, fields);
  }

  private remember(outcome: Outcome): void {
    if (outcome.undo) {
      this.undoable.push(outcome);
    }
  }

  private send<Result>(command: string, fields: Arguments, token?: CancellationToken): Promise<Result> {
    return this.server.request("workspace/executeCommand", { command, arguments: [fields] }, token);
  }
}

export function report(error: unknown): void {
  const cancelled =
    error instanceof CancellationError ||
    (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled);
  if (!cancelled && !(error instanceof Unavailable)) {
    fail(error instanceof Error ? error.message : String(error));
  }
}
