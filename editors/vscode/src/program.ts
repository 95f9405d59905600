/** Finding the `claimant` program. */
import { accessSync, constants, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join, resolve } from "node:path";
import { workspace } from "vscode";

const WINDOWS = process.platform === "win32";
const INSTALL = 'Run "uv tool install ." or "pipx install ." in a clone of Claimant.';

export type Finding = { program: string } | { problem: string };

export function findProgram(): Finding {
  // In Restricted Mode VS Code leaves out the repository's value: see `restrictedConfigurations`.
  const setting = workspace.getConfiguration("claimant").get<string>("path", "").trim();
  const program = candidates(setting || "claimant")
    .map((path) => (WINDOWS && !/\.exe$/i.test(path) ? `${path}.exe` : path))
    .find(isProgram);
  if (program) {
    return { program };
  }
  if (!setting) {
    return {
      problem: `Claimant's server is not installed. ${INSTALL} If you have it elsewhere, set claimant.path.`,
    };
  }
  if (!workspace.isTrusted && isInWorkspace(setting)) {
    return {
      problem: `The claimant.path setting, ${setting}, is inside this workspace. Trust the workspace to run it.`,
    };
  }
  return {
    problem: `The claimant.path setting, ${setting}, names no program. Correct it, or clear it and install the server. ${INSTALL}`,
  };
}

const isBareName = (setting: string) => !/[\\/]/.test(setting);

const expanded = (setting: string) => setting.replace(/^(~|\$\{userHome\})(?=[\\/])/, homedir);

const isInWorkspace = (setting: string) => !isBareName(setting) && !isAbsolute(expanded(setting));

function candidates(setting: string): string[] {
  if (isBareName(setting)) {
    return programFolders().map((folder) => join(folder, setting));
  }
  if (!isInWorkspace(setting)) {
    return [expanded(setting)];
  }
  const relative = setting.replace(/^\$\{workspaceFolder\}[\\/]/, "");
  const folders = workspace.isTrusted ? (workspace.workspaceFolders ?? []) : [];
  return folders.map((folder) => resolve(folder.uri.fsPath, relative));
}

/** PATH, then where uv, pipx and pip put programs: an editor started from a desktop often lacks those. */
function programFolders(): string[] {
  const { PATH, UV_TOOL_BIN_DIR, PIPX_BIN_DIR, XDG_BIN_HOME, APPDATA } = process.env;
  const folders = [
    ...(PATH?.split(delimiter) ?? []),
    UV_TOOL_BIN_DIR,
    PIPX_BIN_DIR,
    XDG_BIN_HOME,
    join(homedir(), ".local", "bin"),
    ...foldersIn(join(homedir(), "Library", "Python")).map((python) => join(python, "bin")),
    ...foldersIn(join(APPDATA ?? homedir(), "Python")).map((python) => join(python, "Scripts")),
    "/opt/homebrew/bin",
    "/usr/local/bin",
  ];
  // A relative entry would let a repository supply the program.
  return folders.filter((folder): folder is string => folder !== undefined && isAbsolute(folder));
}

function foldersIn(parent: string): string[] {
  try {
    return readdirSync(parent).map((name) => join(parent, name));
  } catch {
    return [];
  }
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
