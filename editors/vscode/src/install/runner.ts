/** Running an installer's programs, none of which may come from the workspace or read from it. */
import { spawn } from "node:child_process";
import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, isAbsolute, relative, sep } from "node:path";
import { createInterface } from "node:readline";
import { isProgram, WINDOWS } from "../executables";

/** An editor that was started from an activated environment inherits these. */
const OF_A_PROJECT =
  /^(PATH|VIRTUAL_ENV|CONDA_PREFIX|PYTHON(PATH|HOME|STARTUP)|UV_(PYTHON|PROJECT.*|WORKING_DIR.*))$/i;

export interface Surroundings {
  /** Where programs are looked for. */
  programFolders: string[];
  workspaceFolders: string[];
  cwd: string;
  signal: AbortSignal;
  log(line: string): void;
}

export class ProgramFailed extends Error {
  constructor(readonly output: string) {
    super(output);
  }
}

export class Runner {
  readonly folders: string[];

  constructor(private readonly surroundings: Surroundings) {
    this.folders = surroundings.programFolders.filter((folder) => !this.isInWorkspace(folder));
  }

  mayRun(path: string): boolean {
    return isAbsolute(path) && isProgram(path) && !this.isInWorkspace(path);
  }

  /** Gives all that it printed. A cancelled program has ended by the time that this rejects. */
  run(program: string, args: string[], onLine?: (line: string) => void): Promise<string> {
    const { cwd, signal, log } = this.surroundings;
    signal.throwIfAborted();
    log(`Running ${[program, ...args].join(" ")}`);
    const inherited = Object.entries(process.env).filter(([name]) => !OF_A_PROJECT.test(name));
    const env = { ...Object.fromEntries(inherited), PATH: this.folders.join(delimiter), NO_COLOR: "1" };
    // In a process group of its own, so that cancelling also ends the compilers that pip starts.
    const child = spawn(program, args, {
      cwd,
      env,
      stdio: ["ignore", "pipe", "pipe"],
      detached: !WINDOWS,
      windowsHide: true,
    });
    const end = () => {
      try {
        return WINDOWS || !child.pid ? child.kill() : process.kill(-child.pid, "SIGKILL");
      } catch {
        return false;
      }
    };
    signal.addEventListener("abort", end);
    const lines: string[] = [];
    for (const input of [child.stdout, child.stderr]) {
      createInterface({ input }).on("line", (printed) => {
        const line = withoutCredentials(printed);
        lines.push(line);
        log(line);
        onLine?.(line);
      });
    }
    return new Promise((resolve, reject) => {
      child.on("error", (error) => lines.push(error.message));
      child.on("close", (code) => {
        signal.removeEventListener("abort", end);
        const output = lines.join("\n");
        if (signal.aborted) {
          reject(signal.reason);
        } else {
          code === 0 ? resolve(output) : reject(new ProgramFailed(output));
        }
      });
    });
  }

  /** The user's own programs are in their home folder, even when that is open in the editor. */
  private isInWorkspace(path: string): boolean {
    return this.surroundings.workspaceFolders
      .filter((folder) => !contains(real(folder), real(homedir())))
      .some((folder) => contains(folder, path) || contains(real(folder), real(path)));
  }
}

/** A package index's address can hold a password or a token. */
const withoutCredentials = (line: string) => line.replace(/(?<=:\/\/)[^/\s]+@/g, "****@");

function contains(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

function real(path: string): string {
  try {
    return realpathSync(path);
  } catch {
    return path;
  }
}
