/** The status bar's words for the product: the count of claims, or why there is none. */
import { PREFIX } from "../messages";
import type { WorkspaceClaims } from "../protocol";
import type { Server } from "../server";
import { counted } from "../words";
import { progressOf } from "./claims";

export interface Summary {
  text: string;
  tooltip: string;
  command: string;
  background?: "error" | "warning";
}

type State = Pick<Server, "health" | "isInstalling" | "hasUpdate">;

export function summaryOf(
  { health, isInstalling, hasUpdate }: State,
  workspaces: WorkspaceClaims[],
): Summary {
  const busy = (what: string) => ({
    text: `$(loading~spin) Claimant: ${what}`,
    tooltip: "Click to see the log.",
    command: `${PREFIX}showLog`,
  });
  const broken = (what: string, tooltip: string, verb: string): Summary => ({
    text: `$(error) Claimant: ${what}`,
    tooltip,
    command: PREFIX + verb,
    background: "error",
  });
  if (isInstalling) {
    return busy("installing");
  }
  switch (health) {
    case "starting":
      return busy("starting");
    case "missing":
      return {
        text: "$(cloud-download) Claimant: Install Server",
        tooltip: "Nothing is analysed until the server is installed. Click to install it.",
        command: `${PREFIX}install`,
        background: "warning",
      };
    case "misnamed":
      return broken("server missing", "The claimant.path setting names no usable server.", "restart");
    case "stopped":
      return broken("server stopped", "Click to start it again.", "restart");
  }
  const stopped = workspaces.flatMap((one) => one.stopped);
  if (stopped.length > 0) {
    return broken("analysis stopped", stopped.join("\n"), "openSettings");
  }
  const command = "claimant.claims.focus";
  if (workspaces.some(({ indexing }) => indexing)) {
    return { ...busy("analysing"), tooltip: "Click to see the claims so far.", command };
  }
  const standing = workspaces.reduce((sum, { counts }) => sum + counts.standing, 0);
  const count = workspaces.length ? `: ${counted(standing, "claim")}` : "";
  const tooltip = [
    ...workspaces.map(({ summary }) => summary),
    progressOf(workspaces),
    hasUpdate ? 'A new server is available: run "Claimant: Install Server".' : "",
    "Click to see the claims.",
  ];
  return { text: `$(law) Claimant${count}`, tooltip: tooltip.filter(Boolean).join("\n"), command };
}
