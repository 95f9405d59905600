/** The installer against stand-ins for Python and uv. The test in a real window installs with the real pip. */
import assert from "node:assert/strict";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { type TestContext, test } from "node:test";
import { type InstallOptions, installServer } from "../src/install/steps";
import { ServerStore } from "../src/install/store";

const onPosix = { skip: process.platform === "win32" };

/** What pip prints when it cannot reach its index. */
const OFFLINE = `echo "WARNING: Retrying (Retry(total=0)) after connection broken by 'NewConnectionError': /simple/attrs/"
echo "Looking in indexes: https://ann:hunter2@index.example/simple"
echo "ERROR: No matching distribution found for attrs>=24.3"; exit 1`;
const INSTALLS = `printf '#!/bin/sh\\n' > "\${0%/*}/claimant"; /bin/chmod +x "\${0%/*}/claimant"; echo "Collecting attrs"`;

const python = ({ minor = 12, hasVenv = "True", pip = INSTALLS } = {}) => `
case "$*" in
  *claimant-probe*) echo claimant-probe ${minor} ${hasVenv} ;;
  *"-m venv"*) /bin/mkdir -p "$4/bin"; /bin/cp "$0" "$4/bin/python" ;;
  *) ${pip} ;;
esac`;

const UV = `
case "$1" in
  venv) /bin/mkdir -p "$5/bin" ;;
  pip) printf '#!/bin/sh\\n' > "\${4%/*}/claimant"; /bin/chmod +x "\${4%/*}/claimant" ;;
esac`;

function machine(t: TestContext, programs: Record<string, string>) {
  const root = mkdtempSync(join(tmpdir(), "claimant install-"));
  t.after(() => rmSync(root, { recursive: true }));
  const at = (path: string) => join(root, path);
  function write(path: string, text: string): void {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), text, { mode: 0o755 });
  }
  const add = (path: string, body: string) => write(path, `#!/bin/sh\n${body}\n`);
  write("shipped/claimant-0.1.0-py3-none-any.whl", "first");
  for (const [path, body] of Object.entries(programs)) {
    add(path, body);
  }
  const store = new ServerStore(at("storage"), at("shipped"));
  const log: string[] = [];
  const install = (options: Partial<InstallOptions> = {}) =>
    installServer(store, {
      programFolders: [at("project/.venv/bin"), at("bin")],
      workspaceFolders: [at("project")],
      python: "",
      signal: new AbortController().signal,
      log: (line) => log.push(line),
      progress: () => undefined,
      ...options,
    });
  const stored = () => (existsSync(at("storage")) ? readdirSync(at("storage")).sort() : []);
  return { at, write, add, store, log, install, stored };
}

const FAILURES: [string, Record<string, string>, RegExp][] = [
  ["no Python", {}, /Neither Python nor uv was found/],
  ["only Python 2", { "bin/python": "echo Unknown option: -I; exit 2" }, /Neither Python nor uv/],
  ["an old Python", { "bin/python3": python({ minor: 9 }) }, /python3 is Python 3\.9\. Install a newer/],
  ["no venv module", { "bin/python3": python({ hasVenv: "False" }) }, /python3\.12-venv/],
  ["no network", { "bin/python3": python({ pip: OFFLINE }) }, /could not be downloaded/],
  ["no network for uv", { "bin/uv": "echo 'error: Failed to fetch'; exit 2" }, /could not be downloaded/],
  ["an unknown fault", { "bin/python3": python({ pip: "echo Oh dear; exit 1" }) }, /said: Oh dear/],
  ["a server that does not start", { "bin/python3": python({ pip: "true" }) }, /ENOENT/],
];

for (const [name, programs, message] of FAILURES) {
  test(`with ${name}, the failure is explained and nothing is left`, onPosix, async (t) => {
    const { install, store, stored, log } = machine(t, programs);
    await assert.rejects(install(), message);
    assert.equal(store.program(), undefined);
    assert.deepEqual(stored(), []);
    assert.doesNotMatch(log.join("\n"), /hunter2/);
  });
}

test("a newer Python is found behind an old default, and each package is reported", onPosix, async (t) => {
  const { install, store } = machine(t, {
    "bin/python3": python({ minor: 9 }),
    "bin/python3.13": python({ minor: 13 }),
  });
  const steps: string[] = [];
  await install({ progress: (step) => steps.push(step) });
  assert.ok(existsSync(`${store.program()}`));
  assert.match(steps.join(" "), /Python 3\.13.*Downloading attrs/);
});

test("uv is preferred, pip takes over when it fails, and the setting overrides both", onPosix, async (t) => {
  const { install, add, at, log } = machine(t, {
    "bin/uv": UV,
    "bin/python3": python(),
    "opt/python": python(),
  });
  const used = () => log.splice(0).join("\n");
  await install();
  assert.doesNotMatch(used(), /-m pip/);
  await install({ python: at("opt/python") });
  assert.doesNotMatch(used(), /bin\/uv|bin\/python3/);
  add("bin/uv", "exit 2");
  await install();
  assert.match(used(), /-m pip install/);
  await assert.rejects(install({ python: at("absent") }), /claimant\.python setting/);
});

test("nothing of the workspace's is run, read or inherited", onPosix, async (t) => {
  const { install, add, at } = machine(t, {});
  const spy = `echo > "${at("ran")}"\n${python()}`;
  add("project/.venv/bin/uv", spy);
  add("project/.venv/bin/python3", spy);
  add("bin/python", python({ pip: `echo "$PWD $PATH $PYTHONPATH" > "${at("seen")}"; ${INSTALLS}` }));
  symlinkSync(at("project/.venv/bin/python3"), at("bin/python3"));
  process.env.PYTHONPATH = at("project");
  t.after(() => delete process.env.PYTHONPATH);
  await install();
  await assert.rejects(install({ python: at("project/.venv/bin/python3") }), /outside this workspace/);
  assert.ok(!existsSync(at("ran")));
  assert.doesNotMatch(readFileSync(at("seen"), "utf8"), /project/);
});

test("a new wheel is noticed, and cancelling its installation keeps the old server", onPosix, async (t) => {
  const { install, add, write, store, stored } = machine(t, { "bin/python3": python() });
  await install();
  const [first, before] = [store.program(), stored()];
  assert.equal(store.isOutdated(), false);
  write("shipped/claimant-0.1.0-py3-none-any.whl", "second");
  assert.equal(store.isOutdated(), true);

  add("bin/python3", python({ pip: "echo Collecting attrs; /bin/sleep 600" }));
  const controller = new AbortController();
  const progress = (step: string) => step.includes("attrs") && controller.abort();
  await assert.rejects(install({ signal: controller.signal, progress }), { name: "AbortError" });
  assert.deepEqual([store.program(), stored()], [first, before]);

  add("bin/python3", python());
  await install();
  assert.equal(store.isOutdated(), false);
  assert.notEqual(store.program(), first);
});

test("the previous server is kept for other windows, and older ones are removed", onPosix, async (t) => {
  const { install, store, stored, at } = machine(t, { "bin/python3": python() });
  const programs: string[] = [];
  for (const _ of [1, 2, 3]) {
    await install();
    programs.push(`${store.program()}`);
    for (const name of stored()) {
      utimesSync(at(`storage/${name}`), 0, 0);
    }
  }
  assert.deepEqual(programs.map(existsSync), [false, true, true]);
});
