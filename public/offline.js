// The service worker, which runs only once a visitor has stored the page for offline use.
// The host is always asked first, so the stored copy never hides a newer page.
const copy = `hopscotch-offline-1 ${registration.scope}`;

async function answer(request) {
  try {
    return await fetch(request);
  } catch (error) {
    const wanted = request.mode === "navigate" ? registration.scope : request;
    const stored = await caches.match(wanted, { cacheName: copy });
    if (stored) return stored;
    throw error;
  }
}

addEventListener("install", () => skipWaiting());
addEventListener("activate", (event) => event.waitUntil(clients.claim()));
addEventListener("fetch", (event) => {
  const { request } = event;
  // Weights are asked for in ranges, and have a store of their own.
  if (request.url.startsWith(registration.scope) && !request.headers.has("range")) {
    event.respondWith(answer(request));
  }
});
