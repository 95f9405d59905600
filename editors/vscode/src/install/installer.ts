/** The Install Server command: its progress, and what the user is told afterwards. */
import { commands, type Disposable, ProgressLocation, window, workspace } from "vscode";
import { programFolders } from "../executables";
import { fail, openingSetting, say, warn } from "../messages";
import { pathSetting } from "../program";
import type { Server } from "../server";
import { InstallFailure } from "./failures";
import { installServer } from "./steps";
import type { ServerStore } from "./store";

export class Installer implements Disposable {
  private running: AbortController | undefined;

  constructor(
    private readonly server: Server,
    private readonly store: ServerStore,
  ) {}

  dispose(): void {
    this.running?.abort();
  }

  /** A second press, on another of its buttons, starts nothing. */
  async install(): Promise<void> {
    if (this.running) {
      return;
    }
    const controller = new AbortController();
    this.running = controller;
    this.server.setInstalling(true);
    try {
      await this.withProgress(controller);
      await this.server.restart();
      this.tellOutcome();
    } catch (error) {
      controller.signal.aborted
        ? say("The installation was cancelled. Nothing was changed.")
        : this.tell(error);
    } finally {
      this.running = undefined;
      this.server.setInstalling(false);
    }
  }

  private withProgress(controller: AbortController): Thenable<void> {
    const title = "Installing Claimant's server";
    const options = { location: ProgressLocation.Notification, title, cancellable: true };
    return window.withProgress(options, (progress, token) => {
      token.onCancellationRequested(() => controller.abort());
      return installServer(this.store, {
        programFolders: programFolders(),
        workspaceFolders: (workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath),
        python: workspace.getConfiguration("claimant").get<string>("python", "").trim(),
        signal: controller.signal,
        log: (line) => this.server.log.info(line),
        progress: (message) => progress.report({ message }),
      });
    });
  }

  private tellOutcome(): void {
    if (pathSetting()) {
      warn(
        `Claimant's server is installed, but the claimant.path setting names ${pathSetting()}. Clear it.`,
        {
          "Open Setting": openingSetting("claimant.path"),
        },
      );
    } else if (this.server.health === "running") {
      say("Claimant's server is installed and running.", {
        "Show Claims": () => commands.executeCommand("claimant.claims.focus"),
      });
    }
  }

  private tell(error: unknown): void {
    const cause = error instanceof Error ? error.message : String(error);
    this.server.log.error(cause);
    fail(`Claimant's server could not be installed. ${cause}`, {
      "Try Again": () => this.install(),
      ...(error instanceof InstallFailure && error.needsPython
        ? { "Name a Python": openingSetting("claimant.python") }
        : { "Show Log": () => this.server.log.show() }),
    });
  }
}
