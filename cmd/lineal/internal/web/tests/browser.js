// Drives the page in the Chromium that is on PATH.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import axe from "axe-core";
import { chromium } from "playwright-core";

export const launch = () => chromium.launch({
  executablePath: process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync),
  args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
});

export const LOOKS = {
  light: { viewport: { width: 1360, height: 800 }, colorScheme: "light" },
  dark: { viewport: { width: 1360, height: 800 }, colorScheme: "dark" },
  phone: { viewport: { width: 375, height: 740 }, colorScheme: "light", hasTouch: true, isMobile: true },
};

/** Opens a tab that fails its test on any console error, and on any request to another origin. */
export async function visit(t, browser, url, look = LOOKS.light) {
  const context = await browser.newContext({ ...look, reducedMotion: "reduce" });
  context.setDefaultTimeout(120_000);
  const page = await context.newPage();
  const [faults, requests, refusals] = [[], [], []];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    const expected = refusals.some((pattern) => pattern.test(message.text()));
    if (message.type() === "error" && !expected) faults.push(`${message.text()} at ${message.location().url}`);
  });
  context.on("request", (request) => {
    requests.push(request);
    if (![`${url}/`, `blob:${url}/`, "data:"].some((start) => request.url().startsWith(start))) faults.push(`it asked for ${request.url()}`);
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });

  /** Waits until the view of the present URL has all that it asked for. */
  const settled = () => page.waitForFunction(() => {
    const [drawn, wanted] = [document.querySelector("main").dataset.url ?? "none", location.hash].map((hash) => decodeURIComponent(hash).split(/[?&]grown=/)[0]);
    return drawn === wanted && !document.querySelector("[aria-busy=true]");
  });
  const text = async () => (await settled(), page.locator("main").innerText());
  return {
    page, requests, settled, text,
    /** The browser logs each request that fails, so a test names those that should. */
    allow: (pattern) => refusals.push(pattern),
    async open(hash) {
      await page.goto(`${url}/#/${hash}`);
      await settled();
    },
    async shows(...parts) {
      const all = await text();
      for (const part of parts) assert.ok(part instanceof RegExp ? part.test(all) : all.includes(part), `${page.url()} lacks ${part}:\n${all.slice(0, 3000)}`);
    },
    async click(role, name) {
      await page.getByRole(role, { name, exact: typeof name === "string" }).first().click();
      await settled();
    },
    /** Presses Tab until the focus is on what has a name, and then a key. */
    async tabTo(name, key = "Enter") {
      for (let i = 0; !name.test(await page.evaluate(focusedName)); i++) {
        assert.ok(i < 200, `Tab never reaches ${name} in ${page.url()}`);
        await page.keyboard.press("Tab");
      }
      await page.keyboard.press(key);
      await settled();
    },
    /** Fails unless Tab leads to a control of the view, if it has any, and the focus can be seen. */
    async entersByKeyboard() {
      await page.locator("main").focus();
      await page.keyboard.press("Tab");
      const seen = await page.evaluate(() => !document.querySelector("main :is(a, button, input)") ||
        (document.activeElement.matches("main :focus-visible") && getComputedStyle(document.activeElement).outlineStyle !== "none"));
      assert.ok(seen, `the keyboard does not enter ${page.url()}`);
    },
    /** Fails on any finding of axe, and if the page is wider than the screen. */
    async inspect(options = {}) {
      if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
      const found = await page.evaluate(async (given) => {
        const { violations } = await window.axe.run({ ...given, preload: false, resultTypes: ["violations"] });
        return violations.flatMap((v) => v.nodes.slice(0, 3).map((n) => `${v.id}: ${n.html.slice(0, 200)} ${n.failureSummary}`));
      }, options);
      assert.deepEqual(found, [], page.url());
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= look.viewport.width, `${page.url()} scrolls sideways`);
    },
  };
}

function focusedName() {
  const element = document.activeElement;
  return element.matches("main, body") ? "" : (element.getAttribute("aria-label") ?? element.labels?.[0]?.innerText ?? element.innerText).trim();
}
