/** The page that shows the graph, and keeps up with the evidence. */
import { randomUUID } from "node:crypto";
import { Uri, ViewColumn, type Webview, type WebviewPanel, window } from "vscode";
import type { Knowledge } from "../knowledge";
import type { Operations } from "../operations";
import { placeOfPin, show } from "../places";
import type { Graph, Pin } from "../protocol";
import { draw } from "./picture";

const TOOLBAR = `<nav aria-label="Zoom">
  <button data-key="-" aria-label="Zoom out" title="Zoom out (-)">−</button>
  <output id="scale"></output>
  <button data-key="+" aria-label="Zoom in" title="Zoom in (+, or Ctrl and the wheel)">+</button>
  <button data-key="0" title="Fit the whole graph (0)">Fit</button>
</nav>`;

export class GraphPanel {
  private panel: WebviewPanel | undefined;
  private root = "";
  private picture = "";

  constructor(
    private readonly knowledge: Knowledge,
    private readonly operations: Operations,
    private readonly media: Uri,
  ) {
    knowledge.evidenceChanged.event(async () => {
      const graph = this.panel && (await operations.quietly<Graph>("evidence.graph", { root: this.root }));
      this.redraw(graph);
    });
  }

  dispose(): void {
    this.panel?.dispose();
  }

  async show(root: string): Promise<void> {
    const graph = await this.operations.run<Graph>("evidence.graph", { root });
    if (graph) {
      this.root = root;
      this.panel ??= this.createPanel();
      this.panel.reveal();
      this.redraw(graph);
    }
  }

  private pins(): Pin[] {
    return this.knowledge.evidence.find((workspace) => workspace.root === this.root)?.evidence ?? [];
  }

  private createPanel(): WebviewPanel {
    const options = { enableScripts: true, enableForms: false, localResourceRoots: [this.media] };
    const panel = window.createWebviewPanel("claimant.graph", "Evidence Graph", ViewColumn.Two, options);
    panel.onDidDispose(() => {
      this.panel = undefined;
      this.picture = "";
    });
    // The page sends only a uid, so it can open nothing but a pin.
    panel.webview.onDidReceiveMessage((uid: unknown) => {
      const pin = this.pins().find((one) => one.uid === uid);
      return (
        pin && show(placeOfPin(pin), panel.viewColumn === ViewColumn.One ? ViewColumn.Two : ViewColumn.One)
      );
    });
    return panel;
  }

  private redraw(graph: Graph | undefined): void {
    const picture = graph && draw(graph, this.pins());
    // Loading the page again makes it flicker.
    if (this.panel && picture && picture !== this.picture) {
      this.picture = picture;
      this.panel.webview.html = this.page(this.panel.webview, picture);
    }
  }

  private page(webview: Webview, body: string): string {
    const nonce = randomUUID();
    const asset = (name: string) => webview.asWebviewUri(Uri.joinPath(this.media, name));
    const policy = `default-src 'none'; style-src 'nonce-${nonce}'; script-src 'nonce-${nonce}'; base-uri 'none'`;
    return `<!DOCTYPE html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="${policy}">
          <link rel="stylesheet" nonce="${nonce}" href="${asset("graph.css")}">
          <title>Evidence Graph</title>
        </head>
        <body>${TOOLBAR}${body}<script nonce="${nonce}" src="${asset("graph.js")}"></script></body>
      </html>`;
  }
}
