/** Claimant for VS Code. Behaviour lives in the server; this shows it, and asks the user. */
import { commands, type ExtensionContext, extensions, Uri, workspace } from "vscode";
import { anyOperation } from "./commands/anything";
import { arrangingCommands } from "./commands/arranging";
import { Dismissed } from "./commands/asking";
import { bundleCommands, previewCurrentFlow, REPLY_PAGE } from "./commands/bundles";
import { claimCommands } from "./commands/claims";
import { evidenceCommands } from "./commands/evidence";
import { flowCommands } from "./commands/flows";
import { gatherCommands } from "./commands/gathering";
import type { Commands } from "./commands/kit";
import { reportCommands } from "./commands/reports";
import { routeCommands, showRoutes } from "./commands/routes";
import { signingCommands } from "./commands/signing";
import { sinkCommands } from "./commands/sinks";
import { Targets } from "./commands/targets";
import { traceCommands } from "./commands/traces";
import { triageCommands } from "./commands/triage";
import { Costs } from "./costs";
import { GraphPanel } from "./graph/panel";
import { Installer } from "./install/installer";
import { ServerStore } from "./install/store";
import { Knowledge } from "./knowledge";
import { keepPreviewsCurrent } from "./live-preview";
import { OPEN_PAGE, openClaimTypePage } from "./manual";
import { PREFIX } from "./messages";
import { Operations, report } from "./operations";
import { explainOverlap, explainOverlapOnce } from "./overlap";
import { Pages, SCHEME } from "./pages";
import type { HandlerRoutes, Prompt } from "./protocol";
import { Questions } from "./questions";
import { ReasonEditor } from "./reason-editor";
import { ReportPanel } from "./report/panel";
import { Routes } from "./routes";
import { Server } from "./server";
import { ClaimsView } from "./views/claims";
import { EvidenceView } from "./views/evidence";
import { markPins } from "./views/gutter";
import { RoutesView } from "./views/routes";
import { SinksView } from "./views/sinks";
import { showStatus } from "./views/status";
import { TraceView } from "./views/trace";
import type { Subject } from "./views/tree";

/** A key that is pressed in a view names the view, since VS Code passes it no row. */
type Caller = Subject | Uri | { view: string };
type Views = Record<string, { selection: readonly Subject[] }>;

let server: Server;

export function activate(context: ExtensionContext): void {
  const shipped = (path: string) => Uri.joinPath(context.extensionUri, path);
  const storage = Uri.joinPath(context.globalStorageUri, "server");
  const store = new ServerStore(storage.fsPath, shipped("dist/server").fsPath);
  server = new Server(store);
  const installer = new Installer(server, store);
  const media = shipped("media");
  const reasonEditor = new ReasonEditor();
  const questions = new Questions(reasonEditor);
  const operations = new Operations(server, questions);
  const knowledge = new Knowledge(server, context.workspaceState);
  const pages = new Pages();
  const reports = new ReportPanel();
  const costs = new Costs(server, knowledge, operations);
  const routes = new Routes(server, knowledge);
  const targets = new Targets(server, knowledge, routes);
  const kit = { operations, knowledge, pages, reports, questions, targets };
  const claimsView = new ClaimsView(knowledge);
  const evidenceView = new EvidenceView(knowledge, costs, operations);
  const routesView = new RoutesView(server, knowledge, routes);
  const sinksView = new SinksView(server);
  const traceView = new TraceView();
  const graph = new GraphPanel(knowledge, operations, media);
  const views = { claims: claimsView, evidence: evidenceView };

  server.executor = (command, fields) => operations.execute(command, fields);
  server.streamed.event(({ root, text }) => pages.append(root, REPLY_PAGE, text));
  server.traced.event((trace) => traceView.show(trace));
  server.gathered.event(({ root }) => previewCurrentFlow(kit, root).catch(reportUnlessDismissed));

  const withServer: Commands = {
    ...claimCommands(kit),
    ...triageCommands(kit, server, claimsView),
    ...evidenceCommands(kit),
    ...arrangingCommands(kit, evidenceView),
    ...flowCommands(kit),
    ...bundleCommands(kit),
    ...signingCommands(kit),
    ...reportCommands(kit),
    ...routeCommands(routes, routesView),
    ...sinkCommands(kit),
    ...traceCommands(kit, traceView),
    ...gatherCommands(kit),
    run: anyOperation(kit, server),
    graph: async (subject) => graph.show(await targets.root(subject)),
    undo: () => operations.undo(),
  };
  const withoutServer: Commands = {
    install: () => installer.install(),
    restart: () => server.restart(),
    showLog: () => server.log.show(),
    getStarted: () =>
      commands.executeCommand("workbench.action.openWalkthrough", `${context.extension.id}#start`),
    openManual: () => commands.executeCommand("markdown.showPreview", shipped("dist/manual/docs/editors.md")),
    clearTrace: () => traceView.clear(),
    expandReason: () => questions.expand?.(),
    useReason: ({ file }) => reasonEditor.finish(true, file),
    discardReason: ({ file }) => reasonEditor.finish(false, file),
    openReportInBrowser: () => reports.openInBrowser(),
    saveReport: () => reports.saveCopy(),
    explainOverlap,
  };

  const explainOnce = () => server.health === "running" && explainOverlapOnce(context.globalState);
  context.subscriptions.push(
    ...register(withServer, views, () => server.ensureRunning()),
    ...register(withoutServer, views),
    commands.registerCommand(OPEN_PAGE, openClaimTypePage),
    commands.registerCommand("claimant.prompt", (prompt: Prompt) => operations.prompt(prompt)),
    commands.registerCommand("claimant.showRoutes", (subject: HandlerRoutes) =>
      showRoutes(subject, routes, knowledge, routesView).catch(reportUnlessDismissed),
    ),
    workspace.registerTextDocumentContentProvider(SCHEME, pages),
    server.log,
    installer,
    reasonEditor,
    claimsView,
    evidenceView,
    routesView,
    sinksView,
    traceView,
    costs,
    graph,
    reports,
    keepPreviewsCurrent(server, pages),
    showStatus(server, knowledge, costs),
    markPins(knowledge, media),
    server.healthChanged.event(explainOnce),
    extensions.onDidChange(explainOnce),
    workspace.onDidChangeWorkspaceFolders(() =>
      Promise.all([knowledge.readAll(), routesView.read(), sinksView.refresh()]),
    ),
    workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("claimant.routeLenses") && server.sendSettings(),
    ),
    workspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration("claimant.path") && server.restart(),
    ),
    workspace.onDidGrantWorkspaceTrust(() => server.health === "misnamed" && server.restart()),
  );
  void server.restart();
}

export function deactivate(): Promise<void> {
  return server.stop();
}

function register(table: Commands, views: Views, prepare?: () => Promise<void>) {
  return Object.entries(table).map(([verb, run]) =>
    commands.registerCommand(PREFIX + verb, async (...args: [Caller?, unknown?]) => {
      try {
        await prepare?.();
        await run(args.length > 0 ? subjectOf(views, ...args) : {});
      } catch (error) {
        reportUnlessDismissed(error);
      }
    }),
  );
}

function reportUnlessDismissed(error: unknown): void {
  if (!(error instanceof Dismissed)) {
    report(error);
  }
}

/** An editor's menus pass its document's address, and a view's menus the clicked row and the selected ones. */
function subjectOf(views: Views, from?: Caller, selection?: unknown): Subject {
  if (from instanceof Uri) {
    return { file: from };
  }
  if (from && "view" in from) {
    const rows = [...(views[from.view]?.selection ?? [])];
    return { ...rows[0], selection: rows };
  }
  const rows = Array.isArray(selection) && selection.length > 0 ? selection : undefined;
  return from && (rows ?? []).every(Boolean) ? { ...from, selection: rows } : { isLost: true };
}
