/** What each workspace's prompt and pins cost in tokens. The server assembles to find out, so it is asked seldom. */
import { EventEmitter } from "vscode";
import { Debounced } from "./debounce";
import type { Knowledge } from "./knowledge";
import type { Operations } from "./operations";
import type { CostListing, PinCost, WorkspaceEvidence } from "./protocol";
import type { Server } from "./server";
import { isPutAway } from "./words";

const PAUSE_MS = 1000;

export class Costs {
  readonly changed = new EventEmitter<void>();
  private listings = new Map<string, CostListing>();
  private readonly measuring = new Debounced(() => this.measure(), PAUSE_MS);
  private pinned = "";

  constructor(
    server: Server,
    private readonly knowledge: Knowledge,
    private readonly operations: Operations,
  ) {
    // The prompt also holds the flow's task, and the claims that touch a pin.
    server.evidenceChanged.event(() => this.measuring.later());
    server.claimsChanged.event(() => this.measuring.later());
    // Most commands read the pins again, and find them as they were.
    knowledge.evidenceChanged.event(() => {
      const pinned = JSON.stringify(knowledge.evidence, (key, value) =>
        key === "matches" ? undefined : value,
      );
      if (pinned !== this.pinned) {
        this.pinned = pinned;
        this.measuring.later();
      }
    });
  }

  dispose(): void {
    this.measuring.cancel();
  }

  /** Undefined until the current flow has been measured. */
  ofPrompt({ root, flow }: WorkspaceEvidence): CostListing | undefined {
    const listing = this.listings.get(root);
    return listing?.flow === flow ? listing : undefined;
  }

  ofPin(root: string, uid: string): PinCost | undefined {
    return this.listings.get(root)?.evidence.find((pin) => pin.uid === uid);
  }

  private async measure(): Promise<void> {
    const listings = new Map<string, CostListing>();
    for (const { root, evidence } of this.knowledge.evidence) {
      const listing = evidence.every(isPutAway)
        ? undefined
        : await this.operations.quietly<CostListing>("evidence.list", {
            root,
            tokens: true,
            all_flows: true,
          });
      if (listing) {
        listings.set(root, listing);
      }
    }
    this.listings = listings;
    this.changed.fire();
  }
}
