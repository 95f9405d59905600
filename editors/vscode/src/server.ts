/** The server's process. One serves every folder of the window. */
import { homedir } from "node:os";
import {
  type CancellationToken,
  commands,
  type Diagnostic,
  EventEmitter,
  env,
  type Uri,
  window,
  workspace,
} from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  ErrorAction,
  LanguageClient,
  RevealOutputChannelOn,
  State,
} from "vscode-languageclient/node";
import type { ServerStore } from "./install/store";
import { withPageLinks, withPageTarget } from "./manual";
import { type Buttons, fail, invoking, openingSetting, say } from "./messages";
import { findProgram } from "./program";
import type { Arguments, Outcome, Place, Trace } from "./protocol";
import { inert } from "./words";

const MAX_RESTARTS = 3;
const RESTART_WINDOW_MS = 180_000;
const STOP_TIMEOUT_MS = 2000;

/** One operation from each area that the views need and that earlier servers lack. */
const REQUIRED = ["feedback.withdraw", "evidence.move", "key.list"];

/** `missing` is also a server that is too old, and `misnamed` is a `claimant.path` that leads to no usable one. */
export type Health = "starting" | "running" | "missing" | "misnamed" | "stopped";

/** The library keeps the server's `data` on the diagnostics that it makes. */
type ClaimDiagnostic = Diagnostic & { data?: { claim_id: string; companion?: boolean } };

/** Thrown once the user has been told why, so that nobody tells them again. */
export class Unavailable extends Error {}

export class Server {
  health: Health = "starting";
  isInstalling = false;
  /** The extension holds another build than the one that it installed, and that is running. */
  hasUpdate = false;
  readonly installingChanged = new EventEmitter<void>();
  readonly log = window.createOutputChannel("Claimant", { log: true });
  readonly healthChanged = new EventEmitter<Health>();
  readonly claimsChanged = new EventEmitter<void>();
  readonly evidenceChanged = new EventEmitter<void>();
  readonly routesChanged = new EventEmitter<void>();
  readonly sinksChanged = new EventEmitter<void>();
  /** These two follow a code action, which the server has carried out. */
  readonly traced = new EventEmitter<Trace>();
  readonly gathered = new EventEmitter<{ root: string }>();
  readonly announced = new EventEmitter<Outcome>();
  readonly streamed = new EventEmitter<{ root: string; text: string }>();
  /** Runs the server's own commands, for its code actions and lenses. */
  executor: (command: string, fields: Arguments) => Promise<unknown> = async () => undefined;

  private client: LanguageClient | undefined;
  private crashes: number[] = [];
  private transition = Promise.resolve();

  constructor(private readonly store: ServerStore) {}

  setInstalling(isInstalling: boolean): void {
    this.isInstalling = isInstalling;
    void commands.executeCommand("setContext", "claimant.installing", isInstalling);
    this.installingChanged.fire();
  }

  /** Also starts it. Restarts queue up, so that two clients never register the same commands. */
  restart(): Promise<void> {
    this.crashes = [];
    return this.relaunch();
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // This fails for a server that hangs or is gone already; the library then ends the process.
    await client?.dispose(STOP_TIMEOUT_MS).catch(() => undefined);
  }

  async request<Result>(method: string, params: object, token?: CancellationToken): Promise<Result> {
    await this.transition;
    if (this.health !== "running" || !this.client) {
      throw new Unavailable();
    }
    return token ? this.client.sendRequest(method, params, token) : this.client.sendRequest(method, params);
  }

  async sendSettings(): Promise<void> {
    await this.transition;
    if (this.health === "running") {
      await this.client?.sendNotification(DidChangeConfigurationNotification.type, {
        settings: { claimant: settings() },
      });
    }
  }

  /** The names of the operations that the server offers. */
  operations(): string[] {
    const offered = this.client?.initializeResult?.capabilities.executeCommandProvider?.commands ?? [];
    return offered.map((command) => command.replace(/^claimant\./, "")).sort();
  }

  /** The diagnostics in a file that stand for a claim which lies elsewhere. */
  companionsIn(file: Uri): (Place & { claimId: string })[] {
    const diagnostics: readonly ClaimDiagnostic[] = this.client?.diagnostics?.get(file) ?? [];
    return diagnostics.flatMap(({ data, range }) =>
      data?.companion ? { uri: file.toString(), range, claimId: data.claim_id } : [],
    );
  }

  /** For what the user asks: a server that was missing or stopped gets another chance, or an explanation. */
  async ensureRunning(): Promise<void> {
    await this.transition;
    if (this.health !== "running" && this.isInstalling) {
      say("Claimant's server is still being installed.");
    } else if (this.health !== "running") {
      await this.restart();
    }
    if (this.health !== "running") {
      throw new Unavailable();
    }
  }

  private relaunch(): Promise<void> {
    this.transition = this.transition.then(async () => {
      this.become("starting");
      await this.stop();
      await this.launch();
    });
    return this.transition;
  }

  private async launch(): Promise<void> {
    const own = this.store.program();
    const found = findProgram(own);
    if ("problem" in found) {
      return this.lack(found.problem, found.isSetting);
    }
    const { program, isSetting } = found;
    this.log.info(`Starting ${program} lsp`);
    const client = this.createClient(program);
    this.client = client;
    try {
      await client.start();
    } catch {
      // The extension's own server breaks when the Python that it was made with is removed.
      const install: Buttons = isSetting ? {} : { "Install Server": invoking("install") };
      return this.giveUp(`Claimant's server, ${program}, stopped while starting.`, install);
    }
    if (!REQUIRED.every((operation) => this.operations().includes(operation))) {
      await this.stop();
      const next = isSetting
        ? "Update it, or clear the claimant.path setting."
        : "The extension has a newer one.";
      return this.lack(`Claimant's server, ${program}, is too old for this extension. ${next}`, isSetting);
    }
    this.hasUpdate = program === own && this.store.isOutdated();
    this.become("running");
    if (this.hasUpdate) {
      say("This version of the extension comes with a new Claimant server.", {
        "Update Server": invoking("install"),
      });
    }
  }

  private lack(problem: string, isSetting: boolean): void {
    this.log.error(problem);
    this.become(isSetting ? "misnamed" : "missing");
    const open = openingSetting("claimant.path");
    if (isSetting) {
      fail(problem, { "Open Setting": open, "Try Again": () => this.restart() });
    } else {
      say(problem, { "Install Server": invoking("install"), "Use My Own": open });
    }
  }

  private createClient(program: string): LanguageClient {
    const client = new QuietClient(
      "claimant",
      "Claimant",
      // Started outside the workspace, so that nothing in it can be mistaken for one of Python's modules.
      { command: program, args: ["lsp"], options: { cwd: homedir() } },
      {
        documentSelector: [{ scheme: "file" }],
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        initializationOptions: {
          prompts: true,
          notifications: true,
          outcomes: true,
          hoverShowsDiagnostics: true,
          showRoutes: true,
          diagnostics: "push",
          ...settings(),
        },
        initializationFailedHandler: () => false,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
        },
        middleware: {
          executeCommand: (command, [fields]) => this.executor(command, fields ?? {}),
          provideHover: async (document, position, token, next) =>
            withPageLinks(await next(document, position, token)),
          handleDiagnostics: (uri, diagnostics, next) => next(uri, diagnostics.map(withPageTarget)),
          async provideCodeLenses(document, token, next) {
            const lenses = await next(document, token);
            for (const { command } of lenses ?? []) {
              if (command) {
                command.title = inert(command.title);
              }
            }
            return lenses;
          },
        },
      },
    );
    client.onNotification("claimant/claimsChanged", () => this.claimsChanged.fire());
    client.onNotification("claimant/evidenceChanged", () => this.evidenceChanged.fire());
    client.onNotification("claimant/routesChanged", () => this.routesChanged.fire());
    client.onNotification("claimant/sinksChanged", () => this.sinksChanged.fire());
    client.onNotification("claimant/trace", (trace) => this.traced.fire(trace));
    client.onNotification("claimant/preview", (workspace) => this.gathered.fire(workspace));
    client.onNotification("claimant/outcome", (outcome) => this.announced.fire(outcome));
    client.onNotification("claimant/stream", (piece) => this.streamed.fire(piece));
    client.onNotification("claimant/clipboard", ({ text }) => void env.clipboard.writeText(text));
    client.onDidChangeState(({ oldState, newState }) => {
      if (client === this.client && oldState === State.Running && newState === State.Stopped) {
        this.crashed();
      }
    });
    return client;
  }

  private crashed(): void {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < RESTART_WINDOW_MS), now];
    if (this.crashes.length > MAX_RESTARTS) {
      this.giveUp("Claimant's server keeps stopping, so it was not started again.");
      return;
    }
    this.log.warn("The server stopped unexpectedly, and is being started again.");
    void this.relaunch();
  }

  private giveUp(what: string, buttons: Buttons = {}): void {
    this.become("stopped");
    fail(`${what} The log says why.`, {
      "Show Log": () => this.log.show(),
      Restart: () => this.restart(),
      ...buttons,
    });
  }

  private become(health: Health): void {
    this.health = health;
    void commands.executeCommand("setContext", "claimant.server", health);
    this.healthChanged.fire(health);
  }
}

/** Those that the server reads. */
function settings(): Arguments {
  return { routeLenses: workspace.getConfiguration("claimant").get("routeLenses") };
}

/** The library raises a notification for each symptom of one failed start; `Server` raises one for all. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
