/** What the server last said of claims, pins and flows. Every view draws from here. */
import { EventEmitter, type Memento } from "vscode";
import type { Arguments, ClaimsOptions, Pin, WorkspaceClaims, WorkspaceEvidence } from "./protocol";
import type { Server } from "./server";
import { isPutAway } from "./words";

const OPTIONS_KEY = "claimsOptions";

export class Knowledge {
  claims: WorkspaceClaims[] = [];
  evidence: WorkspaceEvidence[] = [];
  claimsOptions: ClaimsOptions;
  evidenceQuery = "";
  readonly claimsChanged = new EventEmitter<void>();
  readonly evidenceChanged = new EventEmitter<void>();

  /** `memory` is the workspace's. */
  constructor(
    private readonly server: Server,
    private readonly memory: Memento,
  ) {
    this.claimsOptions = memory.get(OPTIONS_KEY, {});
    server.claimsChanged.event(() => this.readClaims());
    server.evidenceChanged.event(() => this.readEvidence());
    server.healthChanged.event(() => this.readAll());
  }

  async readAll(): Promise<void> {
    await Promise.all([this.readClaims(), this.readEvidence()]);
    await Promise.all([this.readClaims(true), this.readEvidence(true)]);
  }

  async arrangeClaims(change: ClaimsOptions): Promise<void> {
    this.claimsOptions = { ...this.claimsOptions, ...change };
    await Promise.all([this.memory.update(OPTIONS_KEY, this.claimsOptions), this.readClaims()]);
  }

  /** An empty query shows everything. */
  async searchEvidence(query: string): Promise<void> {
    this.evidenceQuery = query;
    await this.readEvidence();
  }

  /** With `wait`, only once the server has caught up with the editor. */
  async readClaims(wait = false): Promise<void> {
    const view = this.claimsOptions;
    const workspaces = (await this.read<WorkspaceClaims>("claims", { wait, view })).map(worstFirst);
    // A slow filter's answer must not replace that of a later one.
    if (view === this.claimsOptions) {
      this.claims = preferring(
        workspaces,
        (one) => !one.incidental || one.claims.length + one.gaps.length > 0,
      );
      this.claimsChanged.fire();
    }
  }

  async readEvidence(wait = false): Promise<void> {
    const query = this.evidenceQuery;
    const workspaces = await this.read<WorkspaceEvidence>("evidence", { wait, query });
    if (query === this.evidenceQuery) {
      this.evidence = preferring(workspaces, (one) => !one.incidental);
      this.evidenceChanged.fire();
    }
  }

  private async read<Workspace>(subject: string, params: Arguments): Promise<Workspace[]> {
    if (this.server.health !== "running") {
      return [];
    }
    const answer = this.server.request<{ workspaces: Workspace[] }>(`claimant/${subject}`, params);
    return (await answer.catch(() => ({ workspaces: [] }))).workspaces;
  }
}

export const flowTitle = ({ flows }: WorkspaceEvidence, slug: string) =>
  flows.find((flow) => flow.slug === slug)?.title ?? slug;

function worstFirst(workspace: WorkspaceClaims): WorkspaceClaims {
  const byId = new Map(workspace.claims.map((claim) => [claim.id, claim]));
  return { ...workspace, claims: workspace.order.flatMap((id) => byId.get(id) ?? []) };
}

/** So that a file from elsewhere, such as the user's own settings, does not become the workspace. */
function preferring<Workspace>(workspaces: Workspace[], matters: (one: Workspace) => boolean): Workspace[] {
  return workspaces.some(matters) ? workspaces.filter(matters) : workspaces;
}

/** The pins in play: those of the current flow, or of none, that are neither archived nor deleted. */
export function currentPins({ flow, evidence }: WorkspaceEvidence): Pin[] {
  return evidence.filter((pin) => !isPutAway(pin) && (!flow || !pin.flow || pin.flow === flow));
}
