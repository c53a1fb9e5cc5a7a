// Timing of requests: one at a time, and none while the tab is hidden or after the view is left.

const refreshes = new EventTarget();
let refreshCount = 0;

/** Make every `poll` run now, because something that it shows may have changed. */
export function refreshAll() {
  refreshCount++;
  refreshes.dispatchEvent(new Event("refresh"));
}

/**
 * Wait this long, and then until the tab is visible. Rejects if the signal has been aborted.
 * @param {number} ms
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export async function pause(ms, signal) {
  await new Promise((resolve) => setTimeout(resolve, ms));
  while (document.hidden && !signal?.aborted) {
    await new Promise((resolve) => {
      document.addEventListener("visibilitychange", resolve, { once: true });
    });
  }
  signal?.throwIfAborted();
}

/**
 * The same as `pause`, but `refreshAll` ends the wait early.
 * @param {number} ms
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export async function pauseUntilRefresh(ms, signal) {
  const waiting = new AbortController();
  await new Promise((resolve) => {
    setTimeout(resolve, ms);
    refreshes.addEventListener("refresh", resolve, { signal: waiting.signal });
  });
  waiting.abort();
  await pause(0, signal);
}

/**
 * Do some work now, and then again and again.
 * @param {() => Promise<number | null>} work returns the milliseconds to wait, or null to stop
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export async function poll(work, signal) {
  await pause(0, signal);
  for (;;) {
    const before = refreshCount;
    const ms = await work();
    if (ms === null) return;
    await pauseUntilRefresh(before === refreshCount ? ms : 0, signal);
  }
}

/**
 * Wrap work so that it never overlaps itself. Calls made while it runs lead to one more run.
 * @param {() => Promise<void>} work
 * @returns {() => Promise<void>} settles when the work is up to date
 */
export function oneAtATime(work) {
  let running = null;
  let wanted = false;

  async function run() {
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      running = null;
    }
  }

  return () => {
    wanted = true;
    return (running ??= run());
  };
}
