// Fills dist/ with the bundled extension, the schemas that package.json names, the manual and the server.
import { execFileSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import { copyFile, cp, mkdir, readFile, rm } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { build } from "esbuild";

const PROJECT = "../..";

await rm("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  keepNames: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
  logLevel: "warning",
});

const { contributes } = JSON.parse(await readFile("package.json", "utf8"));
await mkdir("dist/schemas");
for (const { url } of contributes.jsonValidation) {
  await copyFile(join(PROJECT, "schemas", basename(url)), url);
}

await copyWithLinks("README.md", new Set());

// `make vsix` and the tests name the Python that they have.
const python = process.env.CLAIMANT_BUILD_PYTHON || (process.platform === "win32" ? "python" : "python3");
const pip = ["-m", "pip", "wheel", "--quiet", "--disable-pip-version-check", "--no-deps"];
execFileSync(python, [...pip, "--wheel-dir", "dist/server", PROJECT], { stdio: "inherit" });
await copyFile(join(PROJECT, "constraints.txt"), "dist/server/constraints.txt");

/** The manual is whatever the README leads to, so that its links work with no web site. */
async function copyWithLinks(page, copied) {
  const source = join(PROJECT, page);
  if (copied.has(page) || page.startsWith("..") || !existsSync(source) || !statSync(source).isFile()) {
    return;
  }
  copied.add(page);
  await cp(source, join("dist/manual", page));
  const text = page.endsWith(".md") ? await readFile(source, "utf8") : "";
  for (const [, link] of text.matchAll(/\]\(([^):#]+)(?:#[^)]*)?\)/g)) {
    await copyWithLinks(join(dirname(page), link), copied);
  }
}
