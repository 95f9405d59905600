/** Running the server's operations, and asking the user what the server needs to know. */
import { CancellationError, type CancellationToken, ProgressLocation, window, workspace } from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient";
import { fail, say } from "./messages";
import { isSameFile } from "./places";
import type { Arguments, Change, Prompt } from "./protocol";
import { type Server, Unavailable } from "./server";
import { inert } from "./words";

/** Each method gives undefined when the user cancelled, or has been shown why it failed. */
export class Operations {
  constructor(private readonly server: Server) {}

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
  async change(operation: string, fields: Arguments): Promise<void> {
    const change = await this.run<Change>(operation, fields);
    if (change?.warnings?.length) {
      say([change.message, ...change.warnings].join(" "));
    } else if (change) {
      window.setStatusBarMessage(inert(change.message), 5000);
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
      const answer = await ask(field);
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

  private send<Result>(command: string, fields: Arguments, token?: CancellationToken): Promise<Result> {
    return this.server.request("workspace/executeCommand", { command, arguments: [fields] }, token);
  }
}

async function ask({ prompt, value, choices }: Prompt["fields"][number]): Promise<unknown> {
  if (!choices?.length) {
    // People look back at the code while they word a reason.
    return window.showInputBox({ title: "Claimant", prompt: inert(prompt), value, ignoreFocusOut: true });
  }
  const items = choices.map((choice) => ({ label: inert(choice.label), value: choice.value }));
  return (await window.showQuickPick(items, { placeHolder: prompt }))?.value;
}

export function report(error: unknown): void {
  const cancelled =
    error instanceof CancellationError ||
    (error instanceof ResponseError && error.code === LSPErrorCodes.RequestCancelled);
  if (!cancelled && !(error instanceof Unavailable)) {
    fail(error instanceof Error ? error.message : String(error));
  }
}
