/** The Routes view: routes by exposure, widest first, each with its guards and claims. */
import { commands, type ThemeIcon, window } from "vscode";
import type { Knowledge } from "../knowledge";
import { opening } from "../places";
import type { Claim, Exposure, Guard, Route, WorkspaceRoutes } from "../protocol";
import type { Routes } from "../routes";
import type { Server } from "../server";
import { capitalised, counted, inert, lineOf, oneLine } from "../words";
import { claimRow, gapsRow } from "./claim-rows";
import { icon, LEVEL_ICONS, note, type Row, Tree } from "./tree";

/** With more routes than this, the groups start folded, so that each is in sight. */
const FEW_ROUTES = 20;

export const EXPOSURE_ICONS: Record<Exposure, string> = {
  anonymous: "globe",
  unknown: "question",
  user: "account",
  privileged: "key",
};

const MEANINGS: Record<Exposure, string> = {
  anonymous: "These routes can be reached without signing in.",
  unknown: "Claimant could not tell who gets past these routes' guards. They may be open to anyone.",
  user: "Any signed-in user can reach these routes.",
  privileged: "These routes need a role or a permission.",
};

export class RoutesView {
  query = "";
  private workspaces: WorkspaceRoutes[] = [];
  private turn = 0;
  private readonly tree = new Tree();
  private readonly view = window.createTreeView("claimant.routes", {
    treeDataProvider: this.tree,
    showCollapseAll: true,
  });

  constructor(
    private readonly server: Server,
    private readonly knowledge: Knowledge,
    private readonly routes: Routes,
  ) {
    server.routesChanged.event(() => this.read());
    server.healthChanged.event(() => this.read());
    this.view.onDidChangeVisibility(() => this.read());
    knowledge.claimsChanged.event(() => this.view.visible && this.draw());
  }

  dispose(): void {
    this.view.dispose();
  }

  /** An empty query shows everything. */
  async search(query: string): Promise<void> {
    this.query = query;
    void commands.executeCommand("setContext", "claimant.searchingRoutes", Boolean(query));
    await this.read();
  }

  /** A hidden view asks for nothing, and so costs a save nothing. */
  async read(): Promise<void> {
    if (!this.view.visible) {
      return;
    }
    const turn = ++this.turn;
    const isRunning = this.server.health === "running";
    const workspaces = isRunning ? await this.routes.read({ query: this.query }).catch(() => []) : [];
    if (turn === this.turn) {
      this.workspaces = workspaces;
      this.draw();
    }
  }

  private draw(): void {
    const total = this.workspaces.reduce((sum, workspace) => sum + workspace.total, 0);
    const shown = this.workspaces.flatMap(({ routes }) => routes).length;
    this.tree.show(this.workspaces, (workspace) => this.rowsOf(workspace, shown > FEW_ROUTES));
    this.view.description = total ? `${total}` : undefined;
    this.view.message = inert(this.message(shown, total)) || undefined;
    const isEmpty = this.workspaces.length > 0 && total === 0;
    void commands.executeCommand("setContext", "claimant.noRoutes", isEmpty);
  }

  private message(shown: number, total: number): string {
    if (this.workspaces.some(({ indexing }) => indexing)) {
      return "Analysing…";
    }
    const failures = this.workspaces.filter(({ summary }) => !summary).map((one) => one.not_analysed);
    const found = this.query ? [`${shown} of ${counted(total, "route")} for ${oneLine(this.query)}`] : [];
    return [...failures, ...found].join(" ");
  }

  private rowsOf(workspace: WorkspaceRoutes, closed: boolean): Row[] {
    const claimsOf = this.routes.claimsIn(workspace.root);
    const groups = (Object.entries(workspace.exposures) as [Exposure, string][]).map(([exposure, label]) => {
      const routes = workspace.routes.filter((route) => route.exposure === exposure);
      const claims = new Set(routes.flatMap((route) => route.claims)).size;
      return {
        // A new key makes VS Code take the new state, so a search opens the groups.
        key: `${exposure} ${Boolean(this.query)}`,
        label: capitalised(label),
        description: counted(routes.length, "route") + (claims ? ` · ${counted(claims, "claim")}` : ""),
        tooltip: MEANINGS[exposure],
        iconPath: icon(EXPOSURE_ICONS[exposure]),
        children: routes.map((route) => routeRow(workspace, route, claimsOf(route))),
        closed: closed && !this.query,
      };
    });
    // A file that was not analysed may hold more routes.
    const gaps = this.knowledge.claims.find(({ root }) => root === workspace.root)?.gaps ?? [];
    return [...groups, gapsRow(gaps)].filter((row) => row.children?.length);
  }
}

function routeRow(workspace: WorkspaceRoutes, route: Route, claims: Claim[]): Row {
  const handler = route.handler.split(".").slice(-2).join(".");
  const purpose = route.public === null ? [] : [`Public on purpose. ${route.public}`.trim()];
  const guards = route.guards.map((guard) => guard.name).join(", ");
  return {
    key: `${route.label} ${route.handler}`,
    label: oneLine(route.label),
    description: (claims.length ? `${counted(claims.length, "claim")} · ` : "") + oneLine(handler),
    tooltip: [
      `${route.label} · ${workspace.exposures[route.exposure]}`,
      `${route.handler} (${route.framework}), at ${route.location.file_path}:${route.location.start_line}`,
      guards ? `Guards: ${guards}` : "No guard was found.",
      ...purpose,
    ].join("\n"),
    iconPath: routeIcon(claims),
    command: opening(route),
    contextValue: "route",
    children: [
      ...purpose.map((text) => note("law", text)),
      ...route.guards.map((guard) => guardRow(guard, workspace.exposures[guard.exposure])),
      ...claims.map((claim) => claimRow(workspace.root, claim, true)),
    ],
    closed: true,
    root: workspace.root,
    route,
  };
}

/** One minor claim in a shared helper is on most routes, and must not make them all look urgent. */
function routeIcon(claims: Claim[]): ThemeIcon {
  const serious = claims.find(({ severity }) => severity !== "low" && severity !== "info");
  return serious ? LEVEL_ICONS[serious.level] : icon("symbol-method", "icon.foreground");
}

function guardRow(guard: Guard, admits: string): Row {
  const { file_path, start_line } = guard.location;
  return {
    key: `guard ${guard.name}`,
    label: oneLine(guard.name),
    description: [admits, oneLine(guard.note), lineOf(guard)].filter(Boolean).join(" · "),
    tooltip: [`${guard.name} · ${admits}`, guard.note, `Applied at ${file_path}:${start_line}`]
      .filter(Boolean)
      .join("\n"),
    iconPath: icon("shield"),
    command: opening(guard),
  };
}
