/** Finding the `claimant` program: the setting's, else the extension's own, else one that the user installed. */
import { isAbsolute, join, resolve } from "node:path";
import { workspace } from "vscode";
import { expanded, isBareName, isProgram, programFolders, withExtension } from "./executables";

/** `isSetting` says that `claimant.path` chose the program, or is the problem. */
export type Finding = ({ program: string } | { problem: string }) & { isSetting: boolean };

/** In Restricted Mode VS Code leaves out the repository's value: see `restrictedConfigurations`. */
export const pathSetting = () => workspace.getConfiguration("claimant").get<string>("path", "").trim();

export function findProgram(installed?: string): Finding {
  const setting = pathSetting();
  const isSetting = Boolean(setting);
  const paths = setting
    ? candidates(setting)
    : [...(installed ? [installed] : []), ...candidates("claimant")];
  const program = paths.map(withExtension).find(isProgram);
  return program ? { program, isSetting } : { problem: whyMissing(setting), isSetting };
}

function whyMissing(setting: string): string {
  if (!setting) {
    return "Claimant's server is not installed yet. The extension can install it with your Python or uv, and downloads the packages that it depends on.";
  }
  return !workspace.isTrusted && isInWorkspace(setting)
    ? `The claimant.path setting, ${setting}, is inside this workspace. Trust the workspace to run it.`
    : `The claimant.path setting, ${setting}, names no program. Correct it, or clear it to use the extension's own server.`;
}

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
