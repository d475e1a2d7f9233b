// Following a stream across dropped connections, with any GraphQL client.

const FINAL = ["UNAUTHENTICATED", "NOT_FOUND", "GRAPHQL_VALIDATION_FAILED", "GRAPHQL_PARSE_FAILED"];

/**
 * `load()` stores a snapshot and returns its sequence. `subscribe(after)` returns an async iterable of events,
 * and throws when the stream breaks; an error with a `code` in FINAL is passed on. `apply(event)` stores one.
 * It returns when the server completes the stream, or at the next event or break after `signal` is aborted.
 */
export async function follow({ load, subscribe, apply, signal }) {
  let sequence = null;
  for (let failures = 0; !signal?.aborted; ) {
    try {
      sequence ??= await load();
      for await (const event of subscribe(sequence)) {
        failures = 0;
        if (event.__typename === "ResyncRequired") {
          sequence = null;
          break;
        }
        // A library that reconnects by itself repeats its first `after`, and so some events.
        if (event.sequence > sequence) {
          apply(event);
          sequence = event.sequence;
        }
        if (signal?.aborted) return;
      }
      if (sequence !== null) return;
    } catch (error) {
      if (FINAL.includes(error.code)) throw error;
      const wait = Math.min(10_000, 250 * 2 ** failures++) * (0.5 + Math.random() / 2);
      await new Promise((resolve) => setTimeout(resolve, wait));
    }
  }
}

/** The text after a `TextAppended`. Offsets count UTF-16 code units, as JavaScript's strings do. */
export function appended(held, { offset, text }) {
  return held + text.slice(held.length - offset);
}
