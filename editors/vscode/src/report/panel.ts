/** The report, in a tab. A webview cannot print, so the browser does that. */
import { env, Uri, ViewColumn, type WebviewPanel, window, workspace } from "vscode";
import { say } from "../messages";
import { LocalPage } from "./local-page";

/** A webview styles these in the editor's colours, which need not suit the report's own. */
const WITHOUT_THEME = "<style>body, a, a:hover, code, blockquote { all: revert }</style>";

export interface ShownReport {
  root: string;
  html: string;
  /** What it was made from, for the commands that are run while it is in front. */
  bundle?: Uri;
}

export class ReportPanel {
  private panel: WebviewPanel | undefined;
  private report: ShownReport | undefined;
  private readonly page = new LocalPage();

  dispose(): void {
    this.panel?.dispose();
    this.page.close();
  }

  inFront(): ShownReport | undefined {
    return this.panel?.active ? this.report : undefined;
  }

  show(report: ShownReport): void {
    this.report = report;
    this.panel ??= this.createPanel();
    this.panel.webview.html = report.html.replace("<head>", `<head>${WITHOUT_THEME}`);
    this.panel.reveal();
  }

  /** In a remote window the file is not on the browser's machine, but a port can be forwarded to it. */
  async openInBrowser(): Promise<void> {
    if (!this.report) {
      return say("Write a report first.");
    }
    const { origin, path } = await this.page.serve(this.report.html);
    const outside = await env.asExternalUri(Uri.parse(origin));
    await env.openExternal(Uri.joinPath(outside, path));
  }

  async saveCopy(): Promise<void> {
    if (!this.report) {
      return say("Write a report first.");
    }
    const { root, html } = this.report;
    const defaultUri = Uri.joinPath(Uri.file(root), "report.html");
    const copy = await window.showSaveDialog({ defaultUri, filters: { HTML: ["html"] } });
    if (copy) {
      await workspace.fs.writeFile(copy, Buffer.from(html));
    }
  }

  private createPanel(): WebviewPanel {
    const options = {
      enableScripts: false,
      enableForms: false,
      enableFindWidget: true,
      localResourceRoots: [],
    };
    const panel = window.createWebviewPanel("claimant.report", "Report", ViewColumn.Active, options);
    panel.onDidDispose(() => {
      this.panel = undefined;
    });
    return panel;
  }
}
