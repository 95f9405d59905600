import { commands } from "vscode";
import type { Operations } from "../operations";
import type { Pages } from "../pages";
import type { Subject } from "../views/tree";
import type { Targets } from "./targets";

/** The server's operations own `claimant.<group>.<verb>`, so the extension's commands keep apart from them. */
export const PREFIX = "claimant.ui.";

export type Commands = Record<string, (subject: Subject) => unknown>;

export interface Kit {
  operations: Operations;
  targets: Targets;
  pages: Pages;
}

/** For the buttons of a notification. */
export const invoking = (verb: string, subject: Subject) => () =>
  commands.executeCommand(PREFIX + verb, subject);
