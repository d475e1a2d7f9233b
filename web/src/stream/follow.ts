/**
 * All that a client needs to follow `conversationEvents` or `inboxEvents`. It imports nothing, so it can be
 * copied into any app, with any GraphQL client and any store.
 *
 * The server promises that a snapshot, plus the events after its sequence, equals a fresh snapshot.
 */

interface StreamEvent {
  __typename: string;
  sequence: number;
}

interface Sink<Event> {
  next: (event: Event) => void;
  error: (error: unknown) => void;
  complete: () => void;
}

export interface Stream<Event> {
  /** Queries the current state. Null if there is nothing to follow. */
  snapshot: () => Promise<{ sequence: number; install: () => void } | null>;
  /**
   * Starts one subscription, which must fail when its socket closes. A client that reconnects by itself
   * sends the original `after` again, so switch that off: `retryAttempts: 0` in graphql-ws.
   */
  subscribe: (after: number, sink: Sink<Event>) => { unsubscribe: () => void };
  apply: (event: Event) => void;
  /** Told of each failure. Returns whether to try again. */
  failed: (error: unknown) => boolean;
}

/** Keeps a store up to date, through lost connections and restarts, until the result is called. */
export function follow<Event extends StreamEvent>(stream: Stream<Event>): () => void {
  let sequence: number | null = null;
  let failures = 0;
  let isStopped = false;
  let cancel = () => {};

  async function connect() {
    if (sequence === null) {
      const snapshot = await stream.snapshot();
      if (isStopped || !snapshot) return;
      snapshot.install();
      sequence = snapshot.sequence;
    }
    const subscription = stream.subscribe(sequence, { next, error: retry, complete: () => retry(null) });
    cancel = () => subscription.unsubscribe();
  }

  function next(event: Event) {
    failures = 0;
    if (event.__typename === "ResyncRequired") {
      cancel();
      sequence = null;
      connect().catch(retry);
    } else {
      sequence = event.sequence;
      stream.apply(event);
    }
  }

  function retry(error: unknown) {
    cancel();
    if (isStopped || !stream.failed(error)) return;
    const timer = setTimeout(() => void connect().catch(retry), backoff(failures++));
    cancel = () => clearTimeout(timer);
  }

  connect().catch(retry);
  return () => {
    isStopped = true;
    cancel();
  };
}

/** In milliseconds. The jitter keeps a restarted server's clients from all coming back at once. */
export function backoff(failures: number): number {
  return Math.min(200 * 2 ** failures, 4000) * (0.5 + Math.random() / 2);
}

/**
 * Applies `TextAppended`, which may overlap what a snapshot gave. A piece past the end belongs to an item
 * that was paged in mid-stream: its closing `ItemChanged` brings the whole text.
 */
export function appendText(held: string, piece: { offset: number; text: string }): string {
  return piece.offset > held.length ? held : held + piece.text.slice(held.length - piece.offset);
}

/** Applies `ItemChanged`: an old item can change too, so it goes by its position and not at the end. */
export function placeItem<Item extends { position: number; text?: string; status?: string }>(
  items: readonly Item[],
  item: Item,
): Item[] {
  const before = items.findLastIndex((other) => other.position <= item.position);
  const held = items[before];
  if (held?.position !== item.position) return items.toSpliced(before + 1, 0, item);
  const isBehind = item.status === "IN_PROGRESS" && (item.text ?? "").length < (held.text ?? "").length;
  return items.with(before, isBehind ? { ...item, text: held.text } : item);
}

/** Adds a page of older items. What the stream has delivered meanwhile is at least as new, and stays. */
export function addPage<Item extends { position: number }>(items: readonly Item[], page: Item[]): Item[] {
  const byPosition = new Map([...page, ...items].map((item) => [item.position, item]));
  return [...byPosition.values()].sort((a, b) => a.position - b.position);
}

/** A mutation's payload or a page can arrive after later events. Pass each conversation through this. */
export function newer<Conversation extends { sequence: number }>(
  held: Conversation | null | undefined,
  received: Conversation,
): Conversation {
  return held && held.sequence > received.sequence ? held : received;
}
