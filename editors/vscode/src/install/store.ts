/**
 * The servers in the extension's storage. A virtual environment cannot be moved, so each is built where it
 * will stay, and counts only once `current.json` names it.
 */
import { createHash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { mkdir, mkdtemp, rename, rm, stat, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { entriesOf, WINDOWS, withExtension } from "../executables";

const PREFIX = "venv-";
/** A younger folder may be one that another window is still installing into. */
const ABANDONED_AFTER_MS = 3_600_000;

interface Current {
  folder: string;
  wheel_sha256: string;
}

export const programIn = (venv: string, name: string) =>
  withExtension(join(venv, WINDOWS ? "Scripts" : "bin", name));

export class ServerStore {
  /** `shipped` is the extension's folder that holds the wheel and `constraints.txt`. */
  constructor(
    private readonly storage: string,
    readonly shipped: string,
  ) {}

  wheel(): string | undefined {
    return entriesOf(this.shipped).find((path) => path.endsWith(".whl"));
  }

  program(): string | undefined {
    const current = this.current();
    return current && programIn(join(this.storage, current.folder), "claimant");
  }

  /** By digest, since two builds can have one version number. */
  isOutdated(): boolean {
    const current = this.current();
    return current !== undefined && current.wheel_sha256 !== this.digest();
  }

  /** Has `fill` make a virtual environment in a new folder. If it throws, everything is as it was. */
  async replace(fill: (venv: string) => Promise<void>): Promise<void> {
    await mkdir(this.storage, { recursive: true });
    const venv = await mkdtemp(join(this.storage, PREFIX));
    const previous = this.current()?.folder;
    try {
      await fill(venv);
      const draft = join(venv, `${randomUUID()}.json`);
      await writeFile(draft, JSON.stringify({ folder: basename(venv), wheel_sha256: this.digest() }));
      await rename(draft, join(this.storage, "current.json"));
    } catch (error) {
      await remove(venv);
      throw error;
    }
    // Another window's server may still be running from the previous one.
    await this.removeAllBut([basename(venv), previous]);
  }

  private async removeAllBut(kept: (string | undefined)[]): Promise<void> {
    for (const path of entriesOf(this.storage)) {
      const changed = await stat(path).then(({ mtimeMs }) => mtimeMs, Date.now);
      const name = basename(path);
      if (name.startsWith(PREFIX) && !kept.includes(name) && Date.now() - changed > ABANDONED_AFTER_MS) {
        await remove(path);
      }
    }
  }

  private digest(): string {
    const wheel = this.wheel();
    return wheel ? createHash("sha256").update(readFileSync(wheel)).digest("hex") : "";
  }

  private current(): Current | undefined {
    try {
      const { folder, wheel_sha256 } = JSON.parse(readFileSync(join(this.storage, "current.json"), "utf8"));
      return { folder: basename(folder), wheel_sha256 };
    } catch {
      return undefined;
    }
  }
}

/** What cannot be removed now is not in use, and goes with a later installation. */
const remove = (path: string) =>
  rm(path, { recursive: true, force: true, maxRetries: 3 }).catch(() => undefined);
