// Asking gently: one request at a time, and none while the tab is hidden or the view is left.

const RETRY_MS = 5000;

/**
 * Wait this long, and then until the tab is in sight. Rejects if the signal has been aborted.
 * @param {number} ms
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export async function pause(ms, signal) {
  await new Promise((resolve) => setTimeout(resolve, ms));
  while (document.hidden && !signal.aborted) {
    await new Promise((resolve) => {
      document.addEventListener("visibilitychange", resolve, { once: true });
    });
  }
  signal.throwIfAborted();
}

/**
 * Do some work again and again. It outlasts a restart of the server.
 * @param {() => Promise<number | null>} work gives the milliseconds until the next time, or null
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export async function poll(work, signal) {
  for (let ms = 0; ms !== null;) {
    await pause(ms, signal);
    ms = await work().catch((error) => {
      if (!["unreachable", "busy"].includes(error.code)) throw error;
      return RETRY_MS;
    });
  }
}

/**
 * Work that never overlaps itself. Any number of calls made meanwhile lead to one more round.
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
