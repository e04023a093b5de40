// Copies the page's third-party files from the packages that package-lock.json pins.
// With --check it fails unless they are those files, byte for byte, and no others.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const sources = {
  "dagre.js": "@dagrejs/dagre/dist/dagre.esm.js",
  "dagre.LICENSE.txt": "@dagrejs/dagre/LICENSE",
  "blake3.js": "hash-wasm/dist/blake3.umd.min.js",
  "blake3.LICENSE.txt": "hash-wasm/LICENSE",
};
const folder = new URL("page/third_party/", import.meta.url);
const faults = readdirSync(folder).filter((name) => !(name in sources) && !name.endsWith(".d.ts")).map((name) => `${name} comes from no package`);

for (const [name, source] of Object.entries(sources)) {
  const [copy, bytes] = [new URL(name, folder), readFileSync(new URL(`node_modules/${source}`, import.meta.url))];
  if (!process.argv.includes("--check")) writeFileSync(copy, bytes);
  else if (!existsSync(copy) || !readFileSync(copy).equals(bytes)) faults.push(`${name} is not ${source}; run npm run vendor`);
}
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
