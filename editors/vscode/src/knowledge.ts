/** What the server last said of claims, pins and flows. Every view draws from here. */
import { EventEmitter } from "vscode";
import type { Operations } from "./operations";
import type { Flow, Group, Pin, WorkspaceClaims, WorkspaceEvidence } from "./protocol";
import type { Server } from "./server";
import { isPutAway } from "./words";

const DETAILS_DELAY_MS = 500;

/** What takes an operation to learn, and so arrives a little later than the pins. */
interface Details {
  flows: Flow[];
  tokens: Map<string, number | null>;
}

export class Knowledge {
  claims: WorkspaceClaims[] = [];
  evidence: WorkspaceEvidence[] = [];
  readonly claimsChanged = new EventEmitter<void>();
  readonly evidenceChanged = new EventEmitter<void>();

  private readonly details = new Map<string, Details>();
  private detailsTimer: NodeJS.Timeout | undefined;

  constructor(
    private readonly server: Server,
    private readonly operations: Operations,
  ) {
    server.claimsChanged.event(() => this.readClaims());
    server.evidenceChanged.event(() => this.readEvidence());
    server.healthChanged.event(() => this.readAll());
  }

  async readAll(): Promise<void> {
    await Promise.all([this.readClaims(), this.readEvidence()]);
    await Promise.all([this.readClaims(true), this.readEvidence(true)]);
  }

  /** With `wait`, only once the server has caught up with the editor. */
  async readClaims(wait = false): Promise<void> {
    const workspaces = (await this.read<WorkspaceClaims>("claims", wait)).map(worstFirst);
    this.claims = preferring(workspaces, (one) => !one.incidental || one.claims.length + one.gaps.length > 0);
    this.claimsChanged.fire();
  }

  async readEvidence(wait = false): Promise<void> {
    this.evidence = preferring(
      await this.read<WorkspaceEvidence>("evidence", wait),
      (one) => !one.incidental,
    );
    this.evidenceChanged.fire();
    clearTimeout(this.detailsTimer);
    this.detailsTimer = setTimeout(() => this.readDetails(), DETAILS_DELAY_MS);
  }

  flows(root: string): Flow[] {
    return this.details.get(root)?.flows ?? [];
  }

  flowTitle(root: string, slug: string): string {
    return this.flows(root).find((flow) => flow.slug === slug)?.title ?? slug;
  }

  tokens(root: string, pins: Pin[]): number | undefined {
    const counts = pins.map((pin) => this.details.get(root)?.tokens.get(pin.uid));
    return counts.every((count) => typeof count === "number") ? counts.reduce((a, b) => a + b, 0) : undefined;
  }

  private async read<Workspace>(subject: string, wait: boolean): Promise<Workspace[]> {
    if (this.server.health !== "running") {
      return [];
    }
    const answer = this.server.request<{ workspaces: Workspace[] }>(`claimant/${subject}`, { wait });
    return (await answer.catch(() => ({ workspaces: [] }))).workspaces;
  }

  private async readDetails(): Promise<void> {
    for (const { root, evidence } of this.evidence) {
      const flows = await this.operations.quietly<{ flows: Flow[] }>("flow.list", { root });
      // Counting loads a vocabulary into the server, which a workspace without pins need not pay for.
      const fields = { root, tokens: true, all_flows: true };
      const listed = evidence.length
        ? await this.operations.quietly<{ evidence: Pin[] }>("evidence.list", fields)
        : null;
      const tokens = new Map(listed?.evidence.map((pin) => [pin.uid, pin.tokens]));
      this.details.set(root, { flows: flows?.flows ?? [], tokens });
    }
    this.evidenceChanged.fire();
  }
}

function worstFirst(workspace: WorkspaceClaims): WorkspaceClaims {
  const byId = new Map(workspace.claims.map((claim) => [claim.id, claim]));
  return { ...workspace, claims: workspace.order.flatMap((id) => byId.get(id) ?? []) };
}

export function groupsByClaim(groups: Group[]): Map<string, Group> {
  return new Map(groups.flatMap((group) => group.claim_ids.map((id) => [id, group] as const)));
}

/** So that a file from elsewhere, such as the user's own settings, does not become the workspace. */
function preferring<Workspace>(workspaces: Workspace[], matters: (one: Workspace) => boolean): Workspace[] {
  return workspaces.some(matters) ? workspaces.filter(matters) : workspaces;
}

/** The pins in play: those of the current flow, or of none, that are neither archived nor deleted. */
export function currentPins({ flow, evidence }: WorkspaceEvidence): Pin[] {
  return evidence.filter((pin) => !isPutAway(pin) && (!flow || !pin.flow || pin.flow === flow));
}
