// Starts the worker's wasm, and reports what Rust cannot: a failed start, or a trap such as running out of memory.
const crashed = (cause) => postMessage({ id: 0, type: "crashed", message: String(cause) });
addEventListener("error", (event) => crashed(event.message));
addEventListener("unhandledrejection", (event) => crashed(event.reason));

// These two names carry no hash, so revalidate both: a stale half of the pair cannot link.
const fresh = (name) => fetch(name, { cache: "no-cache" });
fresh("worker.js")
  .then((script) => script.text())
  .then(() => {
    importScripts("worker.js");
    return wasm_bindgen({ module_or_path: fresh("worker_bg.wasm") });
  })
  .catch(crashed);

// The readers of PDF and HTML are large, and most visitors bring no files.
self.readDocument = async (name, bytes) => {
  const reader = await import("./reader.js");
  await reader.default({ module_or_path: "reader_bg.wasm" });
  return reader.read(name, bytes);
};
