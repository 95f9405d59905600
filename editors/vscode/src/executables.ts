/** Where programs are looked for. This knows nothing of the editor. */
import { accessSync, constants, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, join } from "node:path";

export const WINDOWS = process.platform === "win32";

export const withExtension = (path: string) => (WINDOWS && !/\.exe$/i.test(path) ? `${path}.exe` : path);

export const isBareName = (setting: string) => !/[\\/]/.test(setting);

export const expanded = (setting: string) => setting.replace(/^(~|\$\{userHome\})(?=[\\/])/, homedir);

/** PATH, then where uv, pipx and pip put programs: an editor started from a desktop often lacks those. */
export function programFolders(): string[] {
  const { PATH, UV_TOOL_BIN_DIR, PIPX_BIN_DIR, XDG_BIN_HOME, APPDATA } = process.env;
  const folders = [
    ...(PATH?.split(delimiter) ?? []),
    UV_TOOL_BIN_DIR,
    PIPX_BIN_DIR,
    XDG_BIN_HOME,
    join(homedir(), ".local", "bin"),
    join(homedir(), ".cargo", "bin"),
    ...entriesOf(join(homedir(), "Library", "Python")).map((python) => join(python, "bin")),
    ...entriesOf(join(APPDATA ?? homedir(), "Python")).map((python) => join(python, "Scripts")),
    "/opt/homebrew/bin",
    "/usr/local/bin",
  ];
  // A relative entry would let a repository supply the program.
  return [...new Set(folders)].filter(
    (folder): folder is string => folder !== undefined && isAbsolute(folder),
  );
}

export function entriesOf(folder: string): string[] {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

export function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
