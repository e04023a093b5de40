// Walks the page in Chromium. TestThePage in cmd/lineal runs this with lineal on PATH.
// If SCREENSHOTS names a folder, a picture of each view is left there.

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";

import * as access from "./access.js";
import { launch, LOOKS, visit } from "./browser.js";
import { makeProject, serve } from "./project.js";
import * as stories from "./stories.js";
import { viewsOf } from "./views.js";

test("the page", { concurrency: 2 }, async (t) => {
  const top = mkdtempSync(join(tmpdir(), "lineal-page-"));
  const ends = [() => rmSync(top, { recursive: true, force: true })];
  t.after(async () => {
    for (const end of ends.reverse()) await end();
  });
  const project = makeProject(top);
  const browser = await launch();
  ends.push(() => browser.close());
  const server = await serve(project);
  ends.push(server.stop);

  const walks = Object.entries(LOOKS).map(([name, look]) => t.test(`every view, ${name}`, async (t) => {
    const tab = await visit(t, browser, server.url, look);
    for (const [view, hash, ...parts] of viewsOf(project)) {
      await tab.open(hash);
      await tab.shows(...parts);
      if (process.env.SCREENSHOTS) await tab.page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}-${view}.png`), fullPage: true });
      await tab.inspect(name === "dark" ? { runOnly: ["color-contrast", "link-in-text-block"] } : {}); // dark differs from light only in its colours
      assert.equal(await tab.page.evaluate(() => window.ran ?? document.getElementById("made")), null, `${view} made markup of text`);
      if (name === "light") await tab.entersByKeyboard();
    }
  }));
  const told = Object.entries({ ...stories, ...access }).map(([name, story]) =>
    t.test(name, async (t) => story({ t, project, browser, server, open: (url = server.url) => visit(t, browser, url) })));
  await Promise.all([...walks, ...told]);
});
