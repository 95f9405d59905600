import assert from "node:assert/strict";
import { test } from "node:test";
import { LocalPage } from "../src/report/local-page";

test("a report is served only at its own path, and with no scripts", async (t) => {
  const page = new LocalPage();
  t.after(() => page.close());
  const { origin, path } = await page.serve("<h1>Café</h1>");
  const response = await fetch(origin + path);
  assert.equal(await response.text(), "<h1>Café</h1>");
  assert.equal(response.headers.get("Content-Security-Policy"), "script-src 'none'");
  for (const other of ["/", "/report.html"]) {
    assert.equal((await fetch(origin + other)).status, 404);
  }
});
