/** A reason of several lines is written in an editor, as a commit message is: saving and closing it gives it. */
import {
  CodeLens,
  Disposable,
  EventEmitter,
  type FileChangeEvent,
  type FileStat,
  FileSystemError,
  type FileSystemProvider,
  FileType,
  languages,
  Range,
  TabInputText,
  Uri,
  ViewColumn,
  window,
  workspace,
} from "vscode";
import { PREFIX } from "./messages";
import { fileInFront } from "./places";
import { inert, oneLine } from "./words";

const SCHEME = "claimant-reason";
const SUBMIT_KEY = process.platform === "darwin" ? "Cmd+Enter" : "Ctrl+Enter";

interface Draft {
  question: string;
  saved: Uint8Array;
  version: number;
  /** Unset while the user has neither saved it nor pressed a button. */
  isWanted?: boolean;
  resolve(reason: string | undefined): void;
}

/** The drafts are files in memory, so that the server never takes one for a part of a workspace. */
export class ReasonEditor implements FileSystemProvider, Disposable {
  readonly onDidChangeFile = new EventEmitter<FileChangeEvent[]>().event;
  private readonly drafts = new Map<string, Draft>();
  private readonly registrations: Disposable;
  private readonly shown = new Set<string>();

  constructor() {
    this.registrations = Disposable.from(
      workspace.registerFileSystemProvider(SCHEME, this),
      languages.registerCodeLensProvider(
        { scheme: SCHEME },
        { provideCodeLenses: ({ uri }) => this.lenses(uri) },
      ),
      window.tabGroups.onDidChangeTabs(() => this.settleClosed()),
    );
  }

  dispose(): void {
    this.registrations.dispose();
  }

  write(question: string, text: string): Promise<string | undefined> {
    const uri = Uri.from({ scheme: SCHEME, path: "/Reason.md", query: `${Date.now()}` });
    return new Promise((resolve, reject) => {
      this.drafts.set(uri.query, { question, saved: Buffer.from(text), version: 1, resolve });
      const last = text.split("\n").length - 1;
      const selection = new Range(last, text.length, last, text.length);
      window
        .showTextDocument(uri, { viewColumn: ViewColumn.Beside, preview: false, selection })
        .then(() => this.shown.add(uri.query), reject);
    });
  }

  /** Closes the draft's editor, which ends its question. */
  async finish(isWanted: boolean, uri = fileInFront()): Promise<void> {
    const draft = uri?.scheme === SCHEME ? this.drafts.get(uri.query) : undefined;
    if (uri && draft) {
      draft.isWanted = isWanted;
      // Also for one that is discarded, or the editor would ask whether to save it.
      await (await workspace.openTextDocument(uri)).save();
      await window.tabGroups.close(tabsOf(uri.query));
    }
  }

  stat(uri: Uri): FileStat {
    const { saved, version } = this.draftAt(uri);
    return { type: FileType.File, ctime: 0, mtime: version, size: saved.length };
  }

  readFile(uri: Uri): Uint8Array {
    return this.draftAt(uri).saved;
  }

  writeFile(uri: Uri, content: Uint8Array): void {
    const draft = this.draftAt(uri);
    draft.saved = content;
    draft.version += 1;
    draft.isWanted ??= true;
  }

  watch = () => Disposable.from();
  readDirectory = () => [];
  createDirectory = () => undefined;
  delete = refuse;
  rename = refuse;

  private draftAt(uri: Uri): Draft {
    const draft = this.drafts.get(uri.query);
    if (!draft) {
      throw FileSystemError.FileNotFound(uri);
    }
    return draft;
  }

  private lenses(uri: Uri): CodeLens[] {
    const question = inert(oneLine(this.drafts.get(uri.query)?.question ?? ""));
    return [
      { title: `$(check) Use this reason (${SUBMIT_KEY})`, command: `${PREFIX}useReason` },
      { title: "Discard", command: `${PREFIX}discardReason` },
      { title: question, command: "" },
    ].map((command) => new CodeLens(new Range(0, 0, 0, 0), { ...command, arguments: [uri] }));
  }

  private settleClosed(): void {
    for (const [key, { saved, isWanted, resolve }] of this.drafts) {
      if (this.shown.has(key) && tabsOf(key).length === 0) {
        this.drafts.delete(key);
        this.shown.delete(key);
        const reason = Buffer.from(saved).toString().replaceAll("\r\n", "\n").trim();
        resolve(isWanted && reason ? reason : undefined);
      }
    }
  }
}

const tabsOf = (key: string) =>
  window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(
      ({ input }) => input instanceof TabInputText && input.uri.scheme === SCHEME && input.uri.query === key,
    );

function refuse(uri: Uri): never {
  throw FileSystemError.NoPermissions(uri);
}
