/** Notifications. Their buttons are functions, and nobody waits for them to be pressed. */
import { commands, window } from "vscode";
import type { Subject } from "./views/tree";
import { inert } from "./words";

/** The server's operations own `claimant.<group>.<verb>`, so the extension's commands keep apart from them. */
export const PREFIX = "claimant.ui.";

export type Buttons = Record<string, () => unknown>;
type Show = (message: string, ...buttons: string[]) => Thenable<string | undefined>;

/** VS Code cuts a notification off at about this length, unless it has a button. */
const ONE_LINE = 50;

function notifier(show: Show) {
  return (message: string, buttons: Buttons = {}): void => {
    const labels = Object.keys(buttons);
    const shown = labels.length === 0 && message.length > ONE_LINE ? ["Close"] : labels;
    void show(inert(message), ...shown).then((pressed) => pressed && buttons[pressed]?.());
  };
}

export const say = notifier(window.showInformationMessage);
export const warn = notifier(window.showWarningMessage);
export const fail = notifier(window.showErrorMessage);

export const invoking =
  (verb: string, subject: Subject = {}) =>
  () =>
    commands.executeCommand(PREFIX + verb, subject);

export const openingSetting = (name: string) => () =>
  commands.executeCommand("workbench.action.openSettings", name);

/** For what needs no answer and no attention. */
export const mention = (message: string) => void window.setStatusBarMessage(inert(message), 5000);
