/** Finding a Python that can make the server's virtual environment. */
import { basename, join } from "node:path";
import { entriesOf, expanded, isBareName, WINDOWS, withExtension } from "../executables";
import { InstallFailure } from "./failures";
import { ProgramFailed, type Runner } from "./runner";

export const OLDEST_MINOR = 11;
const NEEDED = `Python 3.${OLDEST_MINOR} or later`;
const PROBE =
  "import sys, importlib.util as u; " +
  "print('claimant-probe', sys.version_info[1], all(map(u.find_spec, ['venv', 'ensurepip'])))";

interface Python {
  path: string;
  minor: number;
  hasVenv: boolean;
}

/** `setting` is `claimant.python`. Without it, the user's default Python is tried first, then the newest. */
export async function findPython(runner: Runner, setting: string): Promise<Python> {
  const found: Python[] = [];
  for (const path of candidates(runner, setting).filter((one) => runner.mayRun(one))) {
    const python = await probe(runner, path);
    if (python?.hasVenv && python.minor >= OLDEST_MINOR) {
      return python;
    }
    found.push(...(python ? [python] : []));
  }
  throw new InstallFailure(whyNone(found, setting), true);
}

function candidates({ folders }: Runner, setting: string): string[] {
  const named = (name: string) => folders.map((folder) => withExtension(join(folder, name)));
  if (setting) {
    return isBareName(setting) ? named(setting) : [withExtension(expanded(setting))];
  }
  const minorOf = (path: string) => Number(/^python3\.(\d+)(\.exe)?$/.exec(basename(path))?.[1] ?? 0);
  const versioned = folders.flatMap(entriesOf).filter((path) => minorOf(path) >= OLDEST_MINOR);
  return [
    ...(WINDOWS ? ["py", "python"] : ["python3", "python"]).flatMap(named),
    ...versioned.sort((a, b) => minorOf(b) - minorOf(a)),
  ];
}

async function probe(runner: Runner, path: string): Promise<Python | undefined> {
  try {
    const said = /^claimant-probe (\d+) (\w+)/m.exec(await runner.run(path, ["-I", "-c", PROBE]));
    return said ? { path, minor: Number(said[1]), hasVenv: said[2] === "True" } : undefined;
  } catch (error) {
    // Python 2, or a version manager's stub for a version that is not selected.
    if (error instanceof ProgramFailed) {
      return undefined;
    }
    throw error;
  }
}

function whyNone(found: Python[], setting: string): string {
  const newest = found.toSorted((a, b) => b.minor - a.minor)[0];
  if (!newest) {
    return setting
      ? `The claimant.python setting, ${setting}, names no Python 3 outside this workspace. Correct it, or clear it.`
      : `Neither Python nor uv was found. Install ${NEEDED}, or uv, and try again.`;
  }
  const { path, minor } = newest;
  return minor < OLDEST_MINOR
    ? `It needs ${NEEDED}, and ${path} is Python 3.${minor}. Install a newer Python, or uv, and try again.`
    : `${path} lacks the venv module. On Debian and Ubuntu, install the package python3.${minor}-venv. Or install uv.`;
}
