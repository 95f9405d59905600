/** Installing the shipped wheel into a virtual environment of its own, with uv or else with Python's pip. */
import { basename, join } from "node:path";
import { withExtension } from "../executables";
import { failureOf, InstallFailure } from "./failures";
import { findPython, OLDEST_MINOR } from "./python";
import { ProgramFailed, Runner, type Surroundings } from "./runner";
import { programIn, type ServerStore } from "./store";

export interface InstallOptions extends Omit<Surroundings, "cwd"> {
  /** The `claimant.python` setting. */
  python: string;
  progress(step: string): void;
}

/** Throws an `InstallFailure`, or the signal's reason. Either way, the server that was there is still there. */
export async function installServer(store: ServerStore, options: InstallOptions): Promise<void> {
  const wheel = store.wheel();
  if (!wheel) {
    throw new InstallFailure("This copy of the extension holds no server. Install the extension again.");
  }
  const { progress } = options;
  const runner = new Runner({ ...options, cwd: store.shipped });
  // Relative paths, since uv splits this option's value at spaces. Ruff is the tool that most projects name.
  const packages = ["--constraint", "constraints.txt", `./${basename(wheel)}`, "ruff"];

  const onLine = (line: string) => {
    const name = /^(?:Collecting|Downloading) ([\w.-]+)/.exec(line)?.[1];
    if (name || /^(Installing collected|Prepared \d)/.test(line)) {
      progress(name ? `Downloading ${name}…` : "Unpacking the packages…");
    }
  };

  const install = (create: (venv: string) => Promise<unknown>) =>
    store.replace(async (venv) => {
      try {
        await create(venv);
        progress("Checking that it starts…");
        await runner.run(programIn(venv, "claimant"), ["--version"]);
      } catch (error) {
        throw error instanceof ProgramFailed ? failureOf(error.output) : error;
      }
    });

  const withUv = (uv: string) =>
    install(async (venv) => {
      progress("Making an environment with uv…");
      await runner.run(uv, ["venv", "--no-project", "--python", `>=3.${OLDEST_MINOR}`, venv]);
      progress("Downloading the packages…");
      const into = ["--python", programIn(venv, "python"), "--compile-bytecode"];
      await runner.run(uv, ["pip", "install", ...into, ...packages], onLine);
    });

  const withPip = ({ path, minor }: { path: string; minor: number }) =>
    install(async (venv) => {
      progress(`Making an environment with Python 3.${minor}…`);
      await runner.run(path, ["-I", "-m", "venv", venv]);
      progress("Downloading the packages…");
      const manner = [
        "--no-input",
        "--no-user",
        "--disable-pip-version-check",
        "--prefer-binary",
        "--retries=2",
      ];
      const pip = ["-I", "-u", "-m", "pip", "install", ...manner, ...packages];
      await runner.run(programIn(venv, "python"), pip, onLine);
    });

  progress("Looking for Python…");
  const uv = runner.folders
    .map((folder) => withExtension(join(folder, "uv")))
    .find((one) => runner.mayRun(one));
  if (!uv || options.python) {
    return withPip(await findPython(runner, options.python));
  }
  try {
    await withUv(uv);
  } catch (error) {
    // uv reads none of pip's settings, such as a company's own index, so pip may still succeed.
    options.signal.throwIfAborted();
    await withPip(await findPython(runner, "").catch(() => Promise.reject(error)));
  }
}
