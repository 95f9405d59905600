/** Notifications. Their buttons are functions, and nobody waits for them to be pressed. */
import { window } from "vscode";
import { inert } from "./words";

type Buttons = Record<string, () => unknown>;
type Show = (message: string, ...buttons: string[]) => Thenable<string | undefined>;

function notifier(show: Show) {
  return (message: string, buttons: Buttons = {}): void => {
    void show(inert(message), ...Object.keys(buttons)).then((pressed) => pressed && buttons[pressed]?.());
  };
}

export const say = notifier(window.showInformationMessage);
export const warn = notifier(window.showWarningMessage);
export const fail = notifier(window.showErrorMessage);
