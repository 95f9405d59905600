/** A tree that is given all its rows each time, and redraws those that differ. */
import {
  EventEmitter,
  ThemeColor,
  ThemeIcon,
  type TreeDataProvider,
  type TreeItem,
  TreeItemCollapsibleState,
  type Uri,
} from "vscode";
import type { Claim, Level, Pin, PinRelation, Route, Sink, TraceStep, Workspace } from "../protocol";
import { fileName, oneLine } from "../words";

/** What a command is about, when a row, a page or a notification names it. */
export interface Subject {
  root?: string;
  /** The document whose button was pressed, which need not be the active one. */
  file?: Uri;
  /** VS Code has lost the clicked row, which it does while that row is being redrawn. */
  isLost?: boolean;
  /** The rows that are selected together, this one among them. */
  selection?: Subject[];
  claim?: Claim;
  /** Those under a heading. */
  claims?: Claim[];
  pin?: Pin;
  /** Those of a flow. */
  pins?: Pin[];
  /** One of `pin`'s. */
  relation?: PinRelation;
  route?: Route;
  sink?: Sink;
  step?: TraceStep;
  flow?: string | null;
  /** That of the key which a verification showed. */
  fingerprint?: string | null;
}

export interface Row extends TreeItem, Subject {
  /** Unique among its siblings and stable, so that a row stays open across rebuilds. */
  key: string;
  children?: Row[];
  closed?: boolean;
}

export const icon = (name: string, colour?: string) =>
  new ThemeIcon(name, colour ? new ThemeColor(colour) : undefined);

/** The Problems panel's, so that a row agrees with its squiggle. */
export const LEVEL_ICONS: Record<Level, ThemeIcon> = {
  1: icon("error", "problemsErrorIcon.foreground"),
  2: icon("warning", "problemsWarningIcon.foreground"),
  3: icon("info", "problemsInfoIcon.foreground"),
  4: icon("ellipsis", "descriptionForeground"),
};

export const ERROR_ICON = LEVEL_ICONS[1];
export const WARNING_ICON = LEVEL_ICONS[2];

export function note(symbol: string, text: string): Row {
  return { key: text, label: oneLine(text), tooltip: text, iconPath: icon(symbol) };
}

export class Tree implements TreeDataProvider<Row> {
  private readonly changed = new EventEmitter<Row[] | undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private rows: Row[] = [];

  /** Each workspace gets a row of its own only when there are several. */
  show<Found extends Workspace>(workspaces: Found[], rowsOf: (workspace: Found) => Row[]): void {
    const folders = workspaces.map((workspace) => ({
      key: workspace.root,
      label: fileName(workspace.root),
      root: workspace.root,
      contextValue: "folder",
      iconPath: icon("root-folder"),
      children: rowsOf(workspace),
    }));
    const filled = folders.filter((folder) => folder.children.length > 0);
    this.showRows(folders.length > 1 ? filled : (filled[0]?.children ?? []));
  }

  showRows(plain: Row[]): void {
    const rows = identified(plain, "");
    // A click on a row that is being redrawn is lost, so none is redrawn without cause.
    if (!haveSameIds(this.rows, rows)) {
      this.rows = rows;
      this.redraw();
      return;
    }
    const changed = update(this.rows, rows);
    if (changed.length > 0) {
      this.changed.fire(changed);
    }
  }

  redraw(): void {
    this.changed.fire(undefined);
  }

  getChildren(row?: Row): Row[] {
    return row ? (row.children ?? []) : this.rows;
  }

  getParent({ id }: Row): Row | undefined {
    return this.find((row) => row.children?.some((child) => child.id === id));
  }

  /** The first from the top. */
  find(isWanted: (row: Row) => unknown, rows = this.rows): Row | undefined {
    for (const row of rows) {
      const found = isWanted(row) ? row : this.find(isWanted, row.children ?? []);
      if (found) {
        return found;
      }
    }
    return undefined;
  }

  getTreeItem(row: Row): TreeItem {
    const { None, Collapsed, Expanded } = TreeItemCollapsibleState;
    return { ...row, collapsibleState: row.children?.length ? (row.closed ? Collapsed : Expanded) : None };
  }
}

/** Done once for a whole tree: VS Code may ask twice for the same children, and must get the same objects. */
function identified(rows: Row[], parent: string): Row[] {
  const seen = new Map<string, number>();
  return rows.map((row) => {
    // A copied evidence file repeats a uid, and VS Code refuses a whole tree for one repeated id.
    const ordinal = seen.get(row.key) ?? 0;
    seen.set(row.key, ordinal + 1);
    const id = `${parent}/${row.key}#${ordinal}`;
    return { ...row, id, children: identified(row.children ?? [], id) };
  });
}

const SHOWN = [
  "label",
  "description",
  "tooltip",
  "iconPath",
  "resourceUri",
  "command",
  "contextValue",
  "checkboxState",
] as const;

const haveSameIds = (some: Row[] = [], others: Row[] = []) =>
  some.length === others.length && some.every(({ id }, index) => id === others[index]?.id);

/** VS Code knows a row by its object, so the old ones take the new contents. Gives those to redraw. */
function update(rows: Row[], fresh: Row[]): Row[] {
  return rows.flatMap((row, index) => {
    const next = fresh[index] ?? row;
    // An address caches its text when it is sent, so a deep comparison would find it changed.
    const looks = (one: Row) =>
      JSON.stringify(
        SHOWN.map((part) => one[part]),
        withPlainAddresses,
      );
    const isSame = looks(row) === looks(next) && haveSameIds(row.children, next.children);
    const [children, below] = isSame
      ? [row.children, update(row.children ?? [], next.children ?? [])]
      : [next.children, [row]];
    for (const part of Object.keys(row)) {
      Reflect.deleteProperty(row, part);
    }
    Object.assign(row, next, { children });
    return below;
  });
}

const withPlainAddresses = (_: string, value: { scheme?: string; path?: string; query?: string } | null) =>
  value?.scheme ? `${value.scheme}:${value.path}?${value.query}` : value;
