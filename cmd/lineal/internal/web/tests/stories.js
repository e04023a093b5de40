// What users do with the page. Each export is a test.

import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { LOOKS, visit } from "./browser.js";
import { FORMULA, serve, WAREHOUSE } from "./project.js";

const nodesOf = ({ page }) => page.locator(".node strong").allInnerTexts();

export async function aDroppedFileIsFoundAndNeverSent({ project, open }) {
  const tab = await open();
  await tab.open("runs");
  const dataTransfer = await tab.page.evaluateHandle((text) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([text], "mystery.json"));
    return transfer;
  }, readFileSync(project.oldModel, "utf8"));
  await tab.page.dispatchEvent("body", "drop", { dataTransfer });
  await tab.page.waitForURL(/origin\?node=[0-9a-f]{64}/);
  await tab.shows("mystery.json", "model.json", project.first.slice(0, 10), "2009 season");
  await tab.inspect();

  tab.allow(/status of 404/);
  const changed = join(project.top, "changed.json");
  writeFileSync(changed, `${readFileSync(project.oldModel)} `);
  for (const [file, part] of [[join(project.dir, "photos", "weights.bin"), /photos[^]*weights\.bin/], [changed, "No version holds these bytes"]]) {
    await tab.open("");
    await tab.page.getByLabel("Drop a model file here").setInputFiles(file);
    await tab.page.waitForURL(/origin\?node=/);
    await tab.shows(part);
  }
  assert.deepEqual(tab.requests.filter((request) => request.method() !== "GET" || request.url().length > 300), []);
}

export async function theGraphGrowsOnClickAndKeepsThatInItsURL({ open }) {
  const tab = await open();
  await tab.open(`lineage?node=chain.t3&namespace=${WAREHOUSE}&depth=1`);
  assert.deepEqual(await nodesOf(tab), ["chain.t2", "step_3", "chain.t3", "step_4", "chain.t4"]);
  await tab.click("button", /^chain\.t2.*has more upstream/);
  await tab.click("button", /^chain\.t4.*has more downstream/);
  const grown = await nodesOf(tab);
  assert.deepEqual([grown.length, grown[0], grown[8]], [9, "chain.t1", "chain.t5"]);
  await tab.page.reload();
  await tab.settled();
  assert.deepEqual(await nodesOf(tab), grown);
  await tab.click("link", "Upstream");
  assert.deepEqual(await nodesOf(tab), ["chain.t2", "step_3", "chain.t3"]);
  await tab.click("link", "By version");
  await tab.shows(/run 0{8}/, "Version");
  await tab.click("link", "By asset");
  await tab.click("link", "Downstream");
  assert.deepEqual(await nodesOf(tab), ["chain.t3", "step_4", "chain.t4"]);
}

export async function aLongGraphOpensWholeAndLegible({ t, browser, server }) {
  for (const look of [LOOKS.light, LOOKS.phone]) {
    const tab = await visit(t, browser, server.url, look);
    const seen = () => tab.page.locator(".node").evaluateAll((nodes) => nodes.map((node) => {
      const [box, pane] = [node.getBoundingClientRect(), node.closest(".pane").getBoundingClientRect()];
      const inside = box.left >= pane.left && box.right <= pane.right && box.top >= pane.top && box.bottom <= pane.bottom;
      return { name: node.querySelector("strong").innerText, inside, legible: (13 * box.width) / node.offsetWidth > 10 };
    }));
    for (const hash of ["audit?node=model.json", "lineage?node=data/clean.csv&way=up&by=asset", "lineage?node=chain.t7&way=up&depth=7"]) {
      await tab.open(hash);
      const nodes = await seen();
      assert.ok(nodes.length > 5, hash);
      assert.deepEqual(nodes.filter((node) => !node.inside || !node.legible), [], hash);
    }
    await tab.open("lineage?node=model.json&depth=5"); // whose branches are too wide for a phone
    assert.equal((await seen()).filter((node) => node.inside && node.legible && /^(field.visits|model.json)$/.test(node.name)).length, 2);
    await tab.open("lineage?node=tree.t0&depth=3");
    const nodes = await seen();
    assert.ok(nodes.every((node) => node.legible) && nodes.find((node) => node.name === "tree.t0").inside);
    await tab.click("button", /^\d+ out of view$/);
    assert.deepEqual((await seen()).filter((node) => !node.inside), []);
  }
}

export async function everyNodeLeadsToItsOwnViews({ open }) {
  const tab = await open();
  const links = new Set();
  for (const hash of ["lineage?node=lab.birds&by=asset&depth=10", "lineage?node=model.json&depth=1&code=shown"]) {
    await tab.open(hash);
    const found = await tab.page.locator(".node").evaluateAll((nodes) =>
      nodes.filter((node) => !node.querySelector(".more")).flatMap((node) => (node.click(), [...document.querySelectorAll(".panel .button")].map((link) => link.hash))));
    for (const link of found) links.add(link);
  }
  assert.ok(links.size > 20, [...links].join(" "));
  for (const link of links) {
    await tab.open(link.slice(2));
    assert.equal(await tab.page.getByRole("alert").count(), 0, link);
  }
}

export async function aHubIsFoldedAndUnfoldsInSteps({ open }) {
  const tab = await open();
  await tab.open(`lineage?node=shop.orders&namespace=${WAREHOUSE}`);
  assert.equal((await nodesOf(tab)).length, 1 + 2 * 5 + 1);
  await tab.click("button", "395 more jobs");
  assert.equal((await nodesOf(tab)).length, 1 + 2 * 15 + 1);
  await tab.shows("385 more jobs");
  for (const [depth, drawn] of [["", 21 + 5], ["&depth=3", 85 + 21]]) {
    await tab.open(`lineage?node=tree.t0${depth}`);
    assert.equal((await nodesOf(tab)).length, drawn);
  }
}

export async function edgesAreDrawnByTheirEvidence({ open }) {
  const tab = await open();
  const drawn = new Map();
  for (const hash of ["lineage?node=model.json&by=asset&depth=5", `lineage?node=chain.t7&namespace=${WAREHOUSE}`]) {
    await tab.open(hash);
    const edges = await tab.page.locator(".sheet .edge:not(.folded)").evaluateAll((all) =>
      all.map((edge) => [edge.textContent.split(",")[0], `${getComputedStyle(edge).strokeWidth} ${getComputedStyle(edge).strokeDasharray}`]));
    for (const [evidence, style] of edges) drawn.set(evidence, style);
  }
  assert.deepEqual([...drawn.keys()].sort(), ["declared", "observed", "parsed", "reported"]);
  assert.equal(new Set(drawn.values()).size, 4, "two differ only in colour");
}

export async function filesArePagedPreviewedAndSaved({ project, open }) {
  const tab = await open();
  await tab.open("dataset?node=photos");
  await tab.page.waitForFunction(() => [...document.querySelectorAll(".thumbnail img")].filter((image) => image.naturalWidth > 0).length === 2);
  assert.match(await tab.page.locator(".thumbnail img").last().getAttribute("src"), /^data:image\/svg/, "a blob of SVG would have the page's origin");
  await tab.click("link", "many");
  assert.equal(await tab.page.locator("tbody tr").count(), 60);
  await tab.click("link", "Next");
  await tab.shows(/Id\s+060\.txt/);
  await tab.page.getByLabel("Begin at the name").fill("128");
  await tab.click("button", "Go");
  assert.equal(await tab.page.locator("tbody tr").count(), 2);
  await tab.open("dataset?node=photos&path=weights.bin");
  await tab.shows("This file is not text");
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.click("button", "Download")]);
  assert.ok(readFileSync(await download.path()).equals(readFileSync(join(project.dir, "photos", "weights.bin"))));
  await tab.open("dataset?node=data/clean.csv");
  await tab.click("link", "Next");
  await tab.shows("51 to 100");
  await tab.open("dataset?node=people.csv&tab=profile");
  await tab.shows("9007199254740993");
}

export async function runsAreSortedFilteredChartedAndSaved({ project, open }) {
  const tab = await open();
  const ids = async () => (await tab.page.locator("tbody td:first-child").allInnerTexts()).map((id) => id.trim());
  const [first, second] = [project.first.slice(0, 10), project.second.slice(0, 10)];
  await tab.open("runs");
  const [download] = await Promise.all([tab.page.waitForEvent("download"), tab.click("button", "CSV")]);
  assert.ok(readFileSync(await download.path(), "utf8").includes(`"${project.odd}","'${FORMULA}","succeeded"`));
  await tab.click("link", "train");
  assert.equal(await tab.page.getByRole("img", { name: /^rows over 2 runs/ }).locator("circle").count(), 2);
  await tab.click("link", "rows");
  assert.deepEqual(await ids(), [second, first]);
  await tab.click("link", "rows");
  assert.deepEqual(await ids(), [first, second]);
  await tab.page.getByLabel("Where", { exact: true }).fill(`rows>${project.lineal("show", first).metrics.rows}, depth=3`);
  await tab.click("button", "Filter");
  assert.deepEqual(await ids(), [second]);
  await tab.page.getByLabel("Status").selectOption("failed");
  await tab.click("button", "Filter");
  await tab.shows("No run fits", "Clear the filters");
  await tab.page.goBack();
  await tab.settled();
  assert.deepEqual(await ids(), [second]);
}

export async function theKeyboardAloneIsEnough({ project, open }) {
  const tab = await open();
  const { keyboard } = tab.page;
  await tab.open("");
  await keyboard.press("/");
  await keyboard.type("data/clean.csv");
  await tab.tabTo(/^Search by name$/);
  await tab.tabTo(/^data\/clean\.csv$/);
  for (const [name, part] of [[/^Profile$/, "median"], [/^History$/, "Versions"], [/^Changes$/, "Rows added"], [/^Lineage$/, "Made from"]]) {
    await tab.tabTo(name);
    await tab.shows(part);
  }
  await tab.tabTo(/^data\/clean\.csv\s+@/, "ArrowLeft");
  await keyboard.press("Enter");
  assert.equal(await tab.page.locator(".panel h2").innerText(), "clean");
  await tab.tabTo(/^Open$/);
  await tab.shows("python3 clean.py", "wrote");
  await tab.tabTo(/^Runs$/);
  for (const id of [project.second, project.first]) await tab.tabTo(new RegExp(`^Compare run ${id.slice(0, 10)}`), "Space");
  await tab.tabTo(/^Compare$/);
  await tab.shows("Why they differ", "train.py");
  await tab.tabTo(/^Check$/);
  await tab.shows("Findings");
  await tab.tabTo(/^Audit$/);
  await tab.tabTo(/^Its id$/, "p");
  await keyboard.type("-81\n");
  await tab.shows("Prediction p-81");
  await tab.tabTo(/^Switch between light and dark$/);
  await tab.page.reload();
  await tab.settled();
  assert.equal(await tab.page.evaluate(() => getComputedStyle(document.documentElement).colorScheme), "dark");
}

export async function aRemoteHasTheReplayThatConfirmsAModel({ t, project, open }) {
  const server = await serve({ ...project, dir: project.top }, {}, "--remote", "bucket");
  t.after(server.stop);
  const tab = await open(server.url);
  await tab.open(`run?node=${project.first}`);
  await tab.shows(/lineal repro \w+ --remote \S*bucket/, "identical");
  await tab.click("link", "model.json");
  await tab.page.locator("main").getByRole("link", { name: "Audit" }).click();
  await tab.shows(/Replay\s+Confirmed/);
}

export async function aSourceRowSaysWhatTiesIt({ open }) {
  const tab = await open();
  await tab.open("audit?prediction=B2");
  assert.match(await tab.page.locator("dt:text-is('Source rows') + dd").innerText(), /row B2\s*birds\.csv\s*@[0-9a-f]{10}\s*declared/);
}

export async function theReportIsAccessibleInEachLook({ t, project, browser, server }) {
  const file = join(project.top, "audit.html");
  project.lineal("audit", "--prediction", "p-81", "--html", file, "--require", "no-erased");
  for (const look of Object.values(LOOKS)) {
    const tab = await visit(t, browser, server.url, look);
    await tab.page.route("**/audit.html", (route) => route.fulfill({ path: file }));
    await tab.page.goto(`${server.url}/audit.html`);
    assert.equal(await tab.page.locator("h1").innerText(), "prediction p-81");
    await tab.inspect();
  }
}

export async function loadingEmptyAndErrorStatesSayWhatToDo({ t, project, open }) {
  const dir = join(project.top, "new");
  mkdirSync(dir);
  project.lineal("-C", dir, "init");
  const server = await serve({ ...project, dir });
  t.after(server.stop);
  const tab = await open(server.url);
  tab.allow(/status of 4(04|10)|ERR_CONNECTION_REFUSED/);
  await tab.open("");
  await tab.shows("lineal commit data/raw", "lineal run -- python3 train.py");
  await tab.inspect();
  await tab.open("dataset?node=nothing");
  await tab.shows("Not found", "search by name");
  await tab.inspect();

  writeFileSync(join(dir, "notes.txt"), "private");
  for (const args of [["commit"], ["erase", "--yes"]]) project.lineal("-C", dir, ...args, "notes.txt");
  await tab.open("dataset?name=notes.txt");
  await tab.shows("was erased", "lineal journal shows who");
  assert.doesNotMatch(await tab.text(), /Download/);

  let release;
  const held = new Promise((resolve) => (release = resolve));
  await tab.page.route("**/api/v1/check*", (route) => held.then(() => route.continue()));
  await tab.page.goto(`${server.url}/#/check`);
  await tab.page.getByRole("status").getByText("Loading").waitFor();
  release();
  await tab.shows("No findings");

  await server.stop();
  await tab.open("runs");
  await tab.shows("The server does not answer", "Check that lineal serve is still running", "Try again");
}

export async function aReportWithDefinitionsAndBundledDataIsAccessible({ t, project, browser, server }) {
  const dir = join(project.top, "defined");
  const lineal = (...args) => project.lineal("-C", dir, ...args);
  function define(version, text) {
    writeFileSync(join(dir, "assets.yaml"), `assets:\n  features.csv: {kind: features, version: ${version}, columns: {spend: {definition: ${text}}}}\n`);
    lineal("ingest", "assets.yaml");
  }
  mkdirSync(dir);
  writeFileSync(join(dir, "features.csv"), "id,spend\n1,10\n");
  writeFileSync(join(dir, "nohup.out"), "a log, which a bundle leaves out");
  writeFileSync(join(dir, "../key.pem"), generateKeyPairSync("ed25519").privateKey.export({ type: "pkcs8", format: "pem" }));
  lineal("init");
  define("v1", "sum of 90 days");
  lineal("run", "--no-trace", "-i", "features.csv", "--model", "model.txt", "--", "sh", "-c", "echo weights > model.txt");
  define("v2", "sum of all time");
  lineal("audit", "model.txt", "--html", "audit.html", "--bundle", "audit.tar", "--sign", "../key.pem", "--with-data");
  for (const look of Object.values(LOOKS)) {
    const tab = await visit(t, browser, server.url, look);
    await tab.page.route("**/audit.html", (route) => route.fulfill({ path: join(dir, "audit.html") }));
    await tab.page.goto(`${server.url}/audit.html`);
    assert.match(await tab.page.locator("#definitions").innerText(), /sum of 90 days[^]*redefined/);
    assert.match(await tab.page.locator("#bundled").innerText(), /Left out[^]*nohup\.out/);
    await tab.inspect();
  }
}
