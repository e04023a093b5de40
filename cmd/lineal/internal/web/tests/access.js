// What the page may show and run. Each export is a test.

import assert from "node:assert/strict";

import { SECRET, serve } from "./project.js";
import { viewsOf } from "./views.js";

export async function aTokenIsAskedForAndAReaderIsToldWhatIsWithheld({ t, project, open }) {
  const [reader, writer] = ["reading-token", "writing-token"];
  const server = await serve(project, { LINEAL_TOKEN: writer, LINEAL_READ_TOKEN: reader });
  t.after(server.stop);
  const tab = await open(server.url);
  async function enter(token, answer) {
    await tab.page.getByLabel("Token", { exact: true }).fill(token);
    await tab.page.keyboard.press("Enter");
    await tab.page.getByText(answer).first().waitFor();
  }
  tab.allow(/status of 401/);
  await tab.open("dataset?node=people.csv");
  assert.doesNotMatch(await tab.text(), /people/);
  await enter("wrong", "did not accept that token");
  await tab.inspect();
  await enter(reader, "The contents of files are withheld");
  await tab.inspect();

  const told = [];
  for (const [view, hash] of viewsOf(project)) {
    await tab.open(hash);
    const text = await tab.text();
    assert.doesNotMatch(text, new RegExp(`${SECRET}|Gentoo|train\\.py|cannot be shown`), view);
    if (text.includes("are withheld")) told.push(view);
  }
  assert.deepEqual(told, [
    "definition", "outside run", "picture", "text", "table", "profile", "history", "file changes", "row changes", "runs", "run", "odd run", "code", "compare", "what to audit", "audit", "overlap", "prediction",
  ]);

  await tab.open("dataset?node=people.csv");
  await tab.click("link", "enter the token that may write");
  await enter(writer, SECRET);
  const kept = await tab.page.evaluate(() => JSON.stringify([location.href, document.cookie, { ...localStorage }]));
  assert.doesNotMatch([kept, ...tab.requests.map((request) => request.url())].join(" "), /ing-token/);
  await tab.click("link", "Token");
  await tab.click("button", "Forget the token");
  await tab.shows("Enter a token");
}

export async function storedPagesAreSavedAndNeverShown({ server, open }) {
  const tab = await open();
  await tab.open("");
  for (const name of ["c.html", "b.svg"]) {
    const address = `${server.url}/api/v1/cat?node=photos:${name}`;
    await Promise.all([tab.page.waitForEvent("download"), tab.page.evaluate((to) => location.assign(to), address)]);
    assert.deepEqual(await tab.page.evaluate(() => [location.pathname, window.ran]), ["/", undefined]);
  }
}

export async function thePolicyStopsMarkupStylesAndOtherOrigins({ server, open }) {
  const tab = await open();
  tab.allow(/Content Security Policy|Trusted/i);
  await tab.open("");
  await assert.rejects(tab.page.evaluate(() => document.createRange().createContextualFragment("<b>")), /TrustedHTML/);
  const stopped = await tab.page.evaluate(async (elsewhere) => {
    const directives = [];
    addEventListener("securitypolicyviolation", (event) => directives.push(event.effectiveDirective));
    document.body.setAttribute("style", "color: red");
    await fetch(elsewhere).catch(() => {});
    while (directives.length < 2) await new Promise((resolve) => setTimeout(resolve, 10));
    return directives.sort();
  }, `${server.url.replace("127.0.0.1", "localhost")}/healthz`); // the test's own server, as another origin
  assert.deepEqual(stopped, ["connect-src", "style-src-attr"]);
}
