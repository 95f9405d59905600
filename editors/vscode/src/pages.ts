/** Read-only pages, such as a preview or a reply. Others' text is shown as source, so that it loads nothing. */
import {
  commands,
  EventEmitter,
  type TextDocumentContentProvider,
  Uri,
  ViewColumn,
  window,
  workspace,
} from "vscode";
import type { Assembly, Pin } from "./protocol";
import { fileName } from "./words";

export const SCHEME = "claimant";
export const PREVIEW_PAGE = "Prompt preview.md";

/** Each side of a pin's diff ends in the file's name, which gives it the file's language. */
export const diffPage = (pin: Pin, side: string, path: string) =>
  `E${pin.evidence_id} ${side}/${fileName(path)}`;

export const isDiffOf = (pin: Pin, { scheme, path }: Uri) =>
  scheme === SCHEME && path.startsWith(`/E${pin.evidence_id} `);

/** What a page shows, for the commands that are run while it is in front. */
export interface About {
  /** The file that was verified. */
  file?: Uri;
  preview?: Assembly;
}

export class Pages implements TextDocumentContentProvider {
  private readonly subjects = new Map<string, About>();
  private readonly texts = new Map<string, string>();
  private readonly changed = new EventEmitter<Uri>();
  readonly onDidChange = this.changed.event;

  provideTextDocumentContent(uri: Uri): string {
    // VS Code restores the tabs of a window that is reloaded.
    return (
      this.texts.get(uri.toString()) ??
      "This page is gone, since the window was reloaded. Run its command again.\n"
    );
  }

  about(uri: Uri): About {
    return this.subjects.get(uri.toString()) ?? {};
  }

  /** The page's address holds its workspace, for the buttons in its title bar. An open page follows. */
  put(root: string, name: string, text: string, about: About = {}): Uri {
    const uri = Uri.from({ scheme: SCHEME, path: `/${name}`, query: root });
    this.subjects.set(uri.toString(), about);
    this.texts.set(uri.toString(), text);
    this.changed.fire(uri);
    return uri;
  }

  async show(root: string, name: string, text: string, about?: About): Promise<Uri> {
    const uri = this.put(root, name, text, about);
    await showBeside(uri);
    return uri;
  }

  append(root: string, name: string, text: string): Promise<Uri> | undefined {
    const uri = Uri.from({ scheme: SCHEME, path: `/${name}`, query: root });
    const before = this.texts.get(uri.toString());
    if (before === undefined) {
      return this.show(root, name, text);
    }
    this.texts.set(uri.toString(), before + text);
    this.changed.fire(uri);
    return undefined;
  }

  /** The next `append` begins a new page. */
  forget(name: string): void {
    for (const address of this.texts.keys()) {
      if (Uri.parse(address).path === `/${name}`) {
        this.texts.delete(address);
      }
    }
  }
}

/** Always the second column: "beside" would open a new one each time that a page has the focus. */
export async function showBeside(uri: Uri): Promise<void> {
  const document = await workspace.openTextDocument(uri);
  await window.showTextDocument(document, { viewColumn: ViewColumn.Two, preserveFocus: true, preview: true });
}

/** Only for Markdown that the server has worded and escaped. */
export async function showRendered(uri: Uri): Promise<void> {
  await commands.executeCommand("vscode.openWith", uri, "vscode.markdown.preview.editor", ViewColumn.Two);
}
