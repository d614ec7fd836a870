// The service worker, which runs only once a visitor has stored the page for offline use.
// Each visit asks the host first, so the stored copy never hides a newer page.
const copy = `hopscotch-offline-1 ${registration.scope}`;
const patienceMilliseconds = 4000;
// Once the host has failed, the rest of the visit neither waits for it nor mixes two versions.
let hasFailed = false;

// The host's whole answer, unless it is an error or falls silent.
async function askHost(request) {
  const abort = new AbortController();
  let timer;
  const wait = () => {
    clearTimeout(timer);
    timer = setTimeout(() => abort.abort(), patienceMilliseconds);
  };
  try {
    wait();
    const response = await fetch(request, { signal: abort.signal });
    const body = response.clone().body?.getReader();
    while (body && !(await body.read()).done) wait();
    return response.status < 400 ? response : null;
  } catch {
    return null;
  } finally {
    clearTimeout(timer);
  }
}

async function answer(request) {
  const isVisit = request.mode === "navigate";
  const address = isVisit ? request.url.replace(/(index\.html)?([?#].*)?$/, "") : request.url;
  const stored = await caches.match(address, { cacheName: copy, ignoreVary: true });
  if (!stored) return fetch(request);
  if (hasFailed && !isVisit) return stored;
  const fresh = await askHost(request);
  if (isVisit || !fresh) hasFailed = !fresh;
  return fresh ?? stored;
}

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  const { url, headers } = event.request;
  // Weights have a store of their own.
  if (url.startsWith(registration.scope) && !headers.has("range") && !url.endsWith(".gguf")) {
    event.respondWith(answer(event.request));
  }
});
