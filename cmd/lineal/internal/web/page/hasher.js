// A worker that is sent a file, reads it as a stream, and answers with its BLAKE3.

import "./third_party/blake3.js";

const { createBLAKE3 } = /** @type {{hashwasm: typeof import("hash-wasm")}} */ (/** @type {unknown} */ (globalThis)).hashwasm;

addEventListener("message", async (/** @type {MessageEvent<File>} */ { data: file }) => {
  try {
    const hash = await createBLAKE3();
    const reader = file.stream().getReader();
    for (let read = 0, part = await reader.read(); !part.done; part = await reader.read()) {
      hash.update(part.value);
      postMessage({ read: (read += part.value.length) });
    }
    postMessage({ digest: hash.digest() });
  } catch {
    postMessage({ failed: true });
  }
});
