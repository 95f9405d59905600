import { commands, type QuickPickItem, QuickPickItemKind, window } from "vscode";
import type { Knowledge } from "../knowledge";
import { show, showWithHover } from "../places";
import type { Claim, HandlerRoutes, Route, WorkspaceRoutes } from "../protocol";
import { searchAsTyped } from "../questions";
import type { Routes } from "../routes";
import { EXPOSURE_ICONS, type RoutesView } from "../views/routes";
import { icon, LEVEL_ICONS } from "../views/tree";
import { counted, fileName, inert, lineOf, oneLine } from "../words";
import { given, lacking } from "./asking";
import type { Commands } from "./kit";

const EXAMPLES = "A URL, a part of a path, a handler or a guard, such as POST /v1/orders/42";

interface Choice extends QuickPickItem {
  run?: () => unknown;
}

const text = (words: string) => inert(oneLine(words));

export function routeCommands(routes: Routes, view: RoutesView): Commands {
  return {
    goToRoute: () => goToRoute(routes),
    clearRouteSearch: () => view.search(""),

    async searchRoutes() {
      await commands.executeCommand("claimant.routes.focus");
      await searchAsTyped(`Search the routes. ${EXAMPLES}`, view.query, (query) => view.search(query));
    },
  };
}

/** VS Code's own symbol search passes on only the first word, so it cannot find `GET /orders/42`. */
async function goToRoute(routes: Routes): Promise<void> {
  const pick = window.createQuickPick<Choice>();
  async function update(query: string): Promise<void> {
    pick.busy = true;
    const workspaces = await routes.read({ query, wait: true }).catch(() => []);
    if (query === pick.value) {
      pick.busy = false;
      const found = workspaces.flatMap((workspace) =>
        workspace.routes.map((route) => routeChoice(workspace, route, workspaces.length > 1)),
      );
      pick.items = found.length > 0 ? found : [{ label: "No route was found", alwaysShow: true }];
    }
  }
  pick.placeholder = EXAMPLES;
  pick.onDidChangeValue(update);
  pick.onDidAccept(() => {
    const chosen = pick.selectedItems[0];
    pick.hide();
    void chosen?.run?.();
  });
  pick.onDidHide(() => pick.dispose());
  pick.show();
  await update("");
}

function routeChoice({ root, exposures }: WorkspaceRoutes, route: Route, isOneOfSeveral: boolean): Choice {
  const claims = route.claims.length ? counted(route.claims.length, "claim") : "";
  const facts = [exposures[route.exposure], claims, route.handler, isOneOfSeveral ? fileName(root) : ""];
  return {
    label: text(route.label),
    description: text(facts.filter(Boolean).join(" · ")),
    iconPath: icon(EXPOSURE_ICONS[route.exposure]),
    // The server has chosen them, and a URL is not in its route's label.
    alwaysShow: true,
    run: () => show(route),
  };
}

/** The client's side of `claimant.showRoutes`, which a handler's lens runs. */
export async function showRoutes(
  subject: HandlerRoutes,
  routes: Routes,
  knowledge: Knowledge,
  view: RoutesView,
): Promise<void> {
  const [[workspace]] = await Promise.all([
    routes.read({ ...subject, wait: true }),
    knowledge.readClaims(true),
  ]);
  const first = workspace?.routes[0];
  if (!workspace || !first) {
    lacking("The last analysis found no such route. Its file may have a syntax error.");
  }
  const claimsOf = routes.claimsIn(workspace.root);
  const choices = workspace.routes.flatMap((route): Choice[] => [
    { label: "", kind: QuickPickItemKind.Separator },
    routeChoice(workspace, route, false),
    ...route.guards.map((guard) => ({
      label: `$(shield) ${text(guard.name)}`,
      description: text(`${workspace.exposures[guard.exposure]} · ${lineOf(guard)}`),
      detail: text(guard.note) || undefined,
      run: () => show(guard),
    })),
    ...(route.guards.length ? [] : [{ label: "$(unlock) No guard was found" }]),
    ...claimsOf(route).map(claimChoice),
  ]);
  const inView = async () => {
    await commands.executeCommand("claimant.routes.focus");
    await view.search(first.handler);
  };
  choices.push(
    { label: "", kind: QuickPickItemKind.Separator },
    { label: "Show in the Routes view", iconPath: icon("list-tree"), run: inView },
  );
  const items = choices.map((choice) => ({ ...choice, alwaysShow: false }));
  const placeHolder = "Open a guard or a claim of this handler";
  await given(await window.showQuickPick(items, { placeHolder, matchOnDescription: true })).run?.();
}

function claimChoice(claim: Claim): Choice {
  return {
    label: `$(${LEVEL_ICONS[claim.level].id}) ${text(claim.title)}`,
    description: text(`${claim.severity}, ${claim.confidence_basis} · ${lineOf(claim)}`),
    detail: text(claim.message),
    // A claim about a route is on the line that was just clicked, so opening it alone would show nothing new.
    run: () => showWithHover(claim),
  };
}
