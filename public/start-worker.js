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
