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

// Each reader's script and module, once a file has needed them.
const readers = new Map();

async function fetchReader(name, signal) {
  const [script, code] = await Promise.all([`${name}.js`, `${name}_bg.wasm`].map(async (file) => {
    const response = await fetch(file, { cache: "no-cache", signal });
    if (!response.ok) throw new Error(`${file} gives status ${response.status}`);
    return response.arrayBuffer();
  }));
  const program = new Blob([script, `;onmessage = ${readFile}`], { type: "text/javascript" });
  return { module: await WebAssembly.compile(code), program: URL.createObjectURL(program) };
}

// This runs in a reader's worker. Rust throws a refusal as a string, so anything else is a trap.
async function readFile({ data: { module, name, bytes, asText } }) {
  try {
    await wasm_bindgen({ module_or_path: module });
    postMessage({ value: wasm_bindgen.read(name, bytes, asText) });
  } catch (thrown) {
    const trap = `${name}: reading it failed, so it is damaged or needs over 1 GB of memory; save it again, or in parts`;
    postMessage({ refusal: typeof thrown === "string" ? thrown : trap });
  }
}

// Each file gets a worker of its own, so that one that hangs, traps or fills its memory harms no other.
self.readDocument = (reader, name, bytes, asText) => {
  const abort = new AbortController();
  let worker;
  return new Promise((resolve, reject) => {
    const refuse = (message) => reject(new Error(message));
    self.skipDocument = () => refuse(`${name}: you skipped it`);
    const read = async () => {
      if (!readers.has(reader)) readers.set(reader, await fetchReader(reader, abort.signal));
      abort.signal.throwIfAborted();
      const { program, module } = readers.get(reader);
      worker = new Worker(program);
      worker.onmessage = ({ data }) => (data.refusal ? refuse(data.refusal) : resolve(data.value));
      worker.onerror = (event) => {
        event.preventDefault();
        refuse(`${name}: its reader did not start; reload the page, and add it again`);
      };
      worker.postMessage({ module, name, bytes, asText }, [bytes.buffer]);
    };
    read().catch((error) => refuse(`${name}: its reader could not be fetched (${error.message}); check the connection, and add it again`));
  }).finally(() => {
    abort.abort();
    worker?.terminate();
  });
};
self.skipDocument = () => {};
