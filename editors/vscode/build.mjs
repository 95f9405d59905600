// Bundles the extension into dist/, beside the schemas that package.json names.
import { copyFile, mkdir, readFile, rm } from "node:fs/promises";
import { basename } from "node:path";
import { build } from "esbuild";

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
  await copyFile(`../../schemas/${basename(url)}`, url);
}
