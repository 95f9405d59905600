/** A preview that is in sight is assembled again when the pins, the flow or the claims change. */
import { Disposable, type Uri, window } from "vscode";
import { Debounced } from "./debounce";
import { type Pages, PREVIEW_PAGE, SCHEME } from "./pages";
import type { Assembly } from "./protocol";
import type { Server } from "./server";

const PAUSE_MS = 500;

export function keepPreviewsCurrent(server: Server, pages: Pages): Disposable {
  const visible = () =>
    window.visibleTextEditors
      .map(({ document }) => document.uri)
      .filter(({ scheme, path }) => scheme === SCHEME && path === `/${PREVIEW_PAGE}`);
  /** The workspaces whose preview has been assembled since the last change. */
  const current = new Set<string>();

  async function assemble(page: Uri): Promise<void> {
    const [root, about] = [page.query, pages.about(page)];
    const fields = { root, ...about.preview?.options, dry_run: true };
    const request = { command: "claimant.flow.assemble", arguments: [fields] };
    try {
      const preview = await server.request<Assembly>("workspace/executeCommand", request);
      pages.put(root, PREVIEW_PAGE, preview.prompt ?? "", { preview });
    } catch (error) {
      // The old text would pass for the current prompt. The options are kept for the next change.
      const preview = { ...about.preview, prompt: null } as Assembly;
      const why = error instanceof Error ? error.message : "";
      pages.put(root, PREVIEW_PAGE, `There is no prompt to preview. ${why}\n`, { preview });
    }
  }

  const refreshing = new Debounced(async () => {
    for (const page of server.health === "running" ? visible() : []) {
      if (!current.has(page.query)) {
        current.add(page.query);
        await assemble(page);
      }
    }
  }, PAUSE_MS);

  function outdate(): void {
    current.clear();
    refreshing.later();
  }

  return Disposable.from(
    server.evidenceChanged.event(outdate),
    server.claimsChanged.event(outdate),
    window.onDidChangeVisibleTextEditors(() => refreshing.later()),
    { dispose: () => refreshing.cancel() },
  );
}
