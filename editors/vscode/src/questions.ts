/** Asking the user for one field: a choice, a line, or a reason of several lines. */
import { commands, ThemeIcon, window } from "vscode";
import type { Choice, PromptField } from "./protocol";
import type { ReasonEditor } from "./reason-editor";
import { inert } from "./words";

export class Questions {
  /** Moves the reason that is being typed from its input box into an editor. */
  expand: (() => void) | undefined;

  constructor(private readonly editor: ReasonEditor) {}

  /** Undefined if the user dismisses the question. */
  async ask({ prompt, value, choices, multiline }: PromptField): Promise<unknown> {
    if (choices?.length) {
      return pick(prompt, choices, value);
    }
    // People look back at the code while they word an answer.
    return multiline
      ? this.reason(prompt, value)
      : window.showInputBox({ title: "Claimant", prompt: inert(prompt), value, ignoreFocusOut: true });
  }

  /** An input box would join the lines of a reason that has several. */
  async reason(prompt: string, value = ""): Promise<string | undefined> {
    const typed = value.includes("\n") ? { text: value, isDraft: true } : await this.firstLine(prompt, value);
    if (!typed?.isDraft) {
      return typed?.text;
    }
    // A hover that a command opened would lie over the new editor. Older versions lack this command.
    await commands.executeCommand("editor.action.hideHover").then(undefined, () => undefined);
    return this.editor.write(prompt, typed.text);
  }

  private firstLine(prompt: string, value: string): Promise<{ text: string; isDraft: boolean } | undefined> {
    const box = window.createInputBox();
    box.title = "Claimant";
    box.prompt = `${inert(prompt)} Shift+Enter gives more lines.`;
    box.value = value;
    box.ignoreFocusOut = true;
    box.buttons = [{ iconPath: new ThemeIcon("newline"), tooltip: "Write Several Lines (Shift+Enter)" }];
    return new Promise((resolve) => {
      const answer = (isDraft: boolean) => {
        resolve({ text: isDraft && box.value ? `${box.value}\n` : box.value, isDraft });
        box.hide();
      };
      const expand = () => answer(true);
      this.offerToExpand(expand);
      box.onDidTriggerButton(expand);
      box.onDidAccept(() => answer(false));
      box.onDidHide(() => {
        resolve(undefined);
        box.dispose();
        if (this.expand === expand) {
          this.offerToExpand(undefined);
        }
      });
      box.show();
    });
  }

  private offerToExpand(expand: (() => void) | undefined): void {
    this.expand = expand;
    void commands.executeCommand("setContext", "claimant.askingReason", Boolean(expand));
  }
}

export async function pick<Value>(
  placeHolder: string,
  choices: Choice<Value>[],
  current?: unknown,
): Promise<Value | undefined> {
  const items = choices.map(({ label, description, value }) => ({
    label: inert(label),
    description: [value === current ? "current" : "", inert(description ?? "")].filter(Boolean).join(" · "),
    value,
  }));
  return (await window.showQuickPick(items, { placeHolder, matchOnDescription: true }))?.value;
}

/** Narrows a view as the user types. Dismissing the box puts back the search from before. */
export async function searchAsTyped(
  prompt: string,
  before: string,
  search: (text: string) => Promise<void>,
): Promise<void> {
  const typed = await window.showInputBox({
    prompt,
    value: before,
    // The only hook for each keystroke.
    validateInput: (value) => void search(value.trim()),
  });
  await search(typed?.trim() ?? before);
}
