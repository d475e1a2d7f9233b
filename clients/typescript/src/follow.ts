/** Resuming alone, for an app that has its own GraphQL client and its own store. */
import { FINAL, Resumer, type Sink, type StreamEvent } from "./resume.js";

export interface FollowOptions<Event> {
  /** Stores a snapshot, and gives its sequence. */
  load: () => number | Promise<number>;
  /** It must throw when its connection breaks or falls silent. */
  subscribe: (after: number) => AsyncIterable<Event>;
  apply: (event: Event) => void;
  signal?: AbortSignal;
}

/** Ends when the server completes the stream or `signal` is aborted. An error that no retry mends is thrown. */
export function follow<Event extends StreamEvent>({ load, subscribe, apply, signal }: FollowOptions<Event>) {
  return new Promise<void>((resolve, reject) => {
    if (signal?.aborted) return resolve();
    const resumer = new Resumer<Event>({
      snapshot: async () => ({ sequence: await load(), install() {} }),
      subscribe: (after, sink) => drain(subscribe(after), sink),
      apply,
      interrupted(thrown) {
        const error = thrown as (Error & { code?: string }) | null;
        if (error === null) resolve();
        else if (FINAL.includes(error?.code ?? "")) reject(error);
        else return true;
        return false;
      },
    });
    signal?.addEventListener("abort", () => {
      resumer.stop();
      resolve();
    });
    resumer.connect();
  });
}

function drain<Event>(events: AsyncIterable<Event>, sink: Sink<Event>) {
  const iterator = events[Symbol.asyncIterator]();
  let isWanted = true;
  async function read() {
    while (isWanted) {
      const result = await iterator.next();
      if (result.done) return sink.complete();
      sink.next(result.value);
    }
  }
  read().catch(sink.error);
  return () => {
    isWanted = false;
    Promise.resolve(iterator.return?.()).catch(() => {});
  };
}
