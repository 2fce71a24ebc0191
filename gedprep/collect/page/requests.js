// Requests to the study. Every one may be repeated safely, so one that gets no answer is sent again.

const RETRY_DELAYS_MS = [500, 1000, 2000, 4000];
const TIMEOUT_MS = 30_000;

export const worker = document.querySelector("main").dataset.worker;
export const address = (path) => `${path}?worker=${encodeURIComponent(worker)}`;

class Refusal extends Error {}

export async function post(action, body) {
  for (const delay of [...RETRY_DELAYS_MS, null]) {
    try {
      const response = await fetch(address(action), {
        method: "POST",
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (response.ok) return await response.json();
      if (response.status < 500) {
        const { error, reason } = await response.json().catch(() => ({}));
        throw Object.assign(new Refusal(error ?? "Not saved: the study refused this. Reload the page."), { reason });
      }
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
    if (delay) await new Promise((resolve) => setTimeout(resolve, delay));
  }
  throw new Error("Not saved: the study cannot be reached. Your text is still here, so please try again.");
}
