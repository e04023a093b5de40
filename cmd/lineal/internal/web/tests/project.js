// Makes the project that the tests walk, and serves it. lineal and python3 must be on PATH.

import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

/** Is in a name, a message, a cell, SQL and a log. Were it ever markup, it would add an element with the id "made". */
export const MARKUP = '<img id="made" src="x" onerror="window.ran=1">';
export const FORMULA = "=1+1";
/** Is in each place that a reader may not see. */
export const SECRET = "hunter2";
export const WAREHOUSE = "postgres://shop:5432";

const PIXEL = Buffer.from("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==", "base64");

function event(n, job, inputs, output, { facets, jobFacets, runFacets, eventType = "COMPLETE", eventTime = "2026-01-02T03:04:05Z" } = {}) {
  const dataset = (name) => ({ namespace: WAREHOUSE, name });
  return JSON.stringify({
    eventType, eventTime, run: { runId: `00000000-0000-4000-8000-${String(n).padStart(12, "0")}`, facets: runFacets },
    job: { namespace: "airflow", name: job, facets: jobFacets }, inputs: inputs.map(dataset), outputs: [{ ...dataset(output), facets }],
  });
}

/** A hub with 400 readers, a chain of eight tables, a tree with four branches at each hop, and a job that failed. */
function events() {
  const facets = {
    schema: { fields: [{ name: "total", type: "numeric" }, { name: MARKUP, type: "text", description: MARKUP }] }, documentation: { description: MARKUP },
    columnLineage: { fields: { total: { inputFields: [{ namespace: WAREHOUSE, name: "chain.t1", field: "amount", transformations: [{ type: "DIRECT", subtype: "AGGREGATION" }] }] } } },
  };
  return [
    ...Array.from({ length: 400 }, (_, i) => event(i, `report_${i}`, ["shop.orders"], `mart.report_${i}`)),
    ...Array.from({ length: 7 }, (_, i) => event(500 + i, `step_${i + 1}`, [`chain.t${i}`], `chain.t${i + 1}`, { facets: i === 1 ? facets : undefined, eventTime: `2026-01-03T0${i}:00:00Z` })),
    ...Array.from({ length: 21 }, (_, i) => event(700 + i, `join_${i}`, [1, 2, 3, 4].map((n) => `tree.t${4 * i + n}`), `tree.t${i}`)),
    event(600, MARKUP, ["shop.refunds"], MARKUP, {
      eventType: "FAIL", jobFacets: { sql: { query: `select '${MARKUP}', '${SECRET}'` } }, runFacets: { errorMessage: { message: `${MARKUP} ${SECRET}` } },
    }),
    event(601, "early", ["shop.clock"], "mart.tomorrow", { eventTime: "2190-01-01T00:00:00Z" }),
  ].join("\n");
}

/** Runs the demo in a new folder, and adds what it lacks. */
export function makeProject(top) {
  const dir = join(top, "project");
  const env = { ...process.env, LINEAL_AUTHOR: "tester", XDG_CACHE_HOME: join(top, "cache") };
  const demo = JSON.parse(execFileSync("lineal", ["demo", top, "--json"], { env, stdio: "pipe" }));
  const lineal = (...args) => JSON.parse(execFileSync("lineal", ["--json", ...args], { env, cwd: dir, stdio: "pipe" }));
  function write(name, content) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), content);
  }
  const second = lineal("show", "model.json").run;
  write("people.csv", `id,note,age\n1,"${MARKUP.replaceAll('"', '""')}",30\n2,${SECRET},41\n3,${SECRET},52\n9007199254740993,b,7\n`);
  lineal("commit", "people.csv", "--key", "id", "-m", "first");
  write("people.csv", `id,note,age\n1,"${MARKUP.replaceAll('"', '""')}",31\n2,${SECRET},41\n4,${FORMULA},60\n9007199254740993,b,7\n`);
  lineal("commit", "people.csv", "-m", `${MARKUP} ${SECRET}`);
  write("photos/a.png", PIXEL);
  write("photos/b.svg", '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40" onload="top.ran=1"><script>top.ran=1</script><circle cx="20" cy="20" r="18" fill="teal"/></svg>');
  write("photos/c.html", `<script>top.ran=1</script>${MARKUP} ${SECRET}`);
  write(`photos/${MARKUP}`, "named oddly");
  write("photos/weights.bin", randomBytes(5 << 20));
  for (let i = 0; i < 130; i++) write(`photos/many/${String(i).padStart(3, "0")}.txt`, String(i));
  lineal("commit", "photos");
  const odd = lineal("run", "--no-trace", "-n", FORMULA, "-p", `note=${MARKUP}`, "--", "echo", "{note}", SECRET).run;
  write("train.csv", "x,y\n1,a\n2,b\n3,c\n");
  write("test.csv", "x,y\n3,c\n4,d\n");
  lineal("run", "--no-trace", "-n", "fit", "-i", "train.csv", "-i", "test.csv", "--model", "leaky.bin", "--", "sh", "-c", "echo weights > leaky.bin");
  write("../events.jsonl", events());
  write("../view.sql", "CREATE VIEW chain.summary AS SELECT sum(total) AS total FROM chain.t7;");
  lineal("ingest", "../events.jsonl", "../view.sql", "--namespace", WAREHOUSE);
  write("../served.jsonl", JSON.stringify({ id: "p-81", model: "model.json", features: { note: MARKUP, word: SECRET }, output: "Gentoo", parents: ["people.csv:2"] }));
  lineal("ingest", "--format", "predictions", "../served.jsonl");
  return { top, dir, env, lineal, first: demo.run, second, odd, oldModel: join(top, "colleague", "renamed.json") };
}

/** Starts a server in a folder, and returns its URL and a way to stop it. */
export async function serve({ dir, env }, variables = {}, ...flags) {
  const server = spawn("lineal", ["serve", "--json", "--addr", "127.0.0.1:0", ...flags], { cwd: dir, env: { ...env, ...variables }, stdio: ["ignore", "pipe", "ignore"] });
  const exited = once(server, "exit");
  let said = "";
  for await (const part of server.stdout.iterator({ destroyOnReturn: false })) if ((said += part).includes("}")) break;
  return { url: JSON.parse(said).url, stop: () => (server.kill(), exited) };
}
