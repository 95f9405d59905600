/** Notifications. Their buttons are functions, and nobody waits for them to be pressed. */
import { commands, window } from "vscode";
import type { Subject } from "./views/tree";
import { inert } from "./words";

/** The server's operations own `claimant.<group>.<verb>`, so the extension's commands keep apart from them. */
export const PREFIX = "claimant.ui.";

export type Buttons = Record<string, () => unknown>;
type Show = (message: string, ...buttons: string[]) => Thenable<string | undefined>;

function notifier(show: Show) {
  return (message: string, buttons: Buttons = {}): void => {
    void show(inert(message), ...Object.keys(buttons)).then((pressed) => pressed && buttons[pressed]?.());
  };
}

export const say = notifier(window.showInformationMessage);
export const warn = notifier(window.showWarningMessage);
export const fail = notifier(window.showErrorMessage);

export const invoking = (verb: string, subject?: Subject) => () =>
  commands.executeCommand(PREFIX + verb, subject);

export const openingSetting = (name: string) => () =>
  commands.executeCommand("workbench.action.openSettings", name);

/** For what needs no answer and no attention. */
export const mention = (message: string) => void window.setStatusBarMessage(inert(message), 5000);
