/** Asking the server for routes. Nothing is asked until a view or a command needs them. */
import type { Knowledge } from "./knowledge";
import type { Arguments, Claim, Route, WorkspaceRoutes } from "./protocol";
import type { Server } from "./server";

/** A route that we said we know comes back as its digest alone. */
type Sent = Omit<WorkspaceRoutes, "routes"> & { routes: (Route | Pick<Route, "digest">)[] };

export class Routes {
  private known = new Map<string, Route>();

  constructor(
    private readonly server: Server,
    private readonly knowledge: Knowledge,
  ) {}

  async read(selection: Arguments): Promise<WorkspaceRoutes[]> {
    const known = this.known;
    const params = { ...selection, known: [...known.keys()] };
    const answer = await this.server.request<{ workspaces: Sent[] }>("claimant/routes", params);
    const workspaces = answer.workspaces.map((workspace) => ({
      ...workspace,
      routes: workspace.routes.flatMap((route) =>
        "label" in route ? route : (known.get(route.digest) ?? []),
      ),
    }));
    if (!selection.handlers) {
      this.known = new Map(workspaces.flatMap(({ routes }) => routes.map((route) => [route.digest, route])));
    }
    const relevant = workspaces.filter((workspace) => !workspace.incidental || workspace.total > 0);
    return relevant.length > 0 ? relevant : workspaces;
  }

  /** Gives a route's standing claims, worst first. */
  claimsIn(root: string): (route: Route) => Claim[] {
    const claims = this.knowledge.claims.find((workspace) => workspace.root === root)?.claims ?? [];
    const byId = new Map(claims.filter((claim) => !claim.suppressed).map((claim) => [claim.id, claim]));
    return (route) => route.claims.flatMap((id) => byId.get(id) ?? []);
  }
}
