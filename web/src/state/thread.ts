import { createStore } from "zustand";
import type { Api } from "../api/api";
import { inWords, isPassing } from "../api/errors";
import {
  type ConversationFragment,
  type ItemFragment,
  type ItemPageFragment,
  OlderItemsDocument,
  ThreadDocument,
  ThreadEventsDocument,
  type ThreadEventsSubscription,
  type TurnFragment,
} from "../generated/graphql";
import { addPage, appendText, follow, newer, placeItem } from "../stream/follow";

const PAGE = 50;
const LARGEST_PAGE = 400;

export type ItemOf<Name> = Extract<ItemFragment, { __typename: Name }>;
type ThreadEvent = ThreadEventsSubscription["event"];

export interface ThreadState {
  conversation: ConversationFragment | null;
  items: ItemFragment[];
  turns: Record<string, TurnFragment>;
  /** Where the loaded pages end, if there is more. An event can bring an item from further back. */
  older: { cursor: string; position: number } | null;
  isLoaded: boolean;
  /** Why it cannot be shown. */
  problem: string | null;
}

const EMPTY: ThreadState = {
  conversation: null,
  items: [],
  turns: {},
  older: null,
  isLoaded: false,
  problem: null,
};

/** One conversation with its transcript. With no id, the empty one that a first message will start. */
export class Thread {
  readonly store = createStore<ThreadState>(() => EMPTY);

  constructor(
    private readonly api: Api,
    readonly id: string | null,
  ) {}

  /** Follows the conversation until the result is called. */
  follow(): () => void {
    const { id, api, store } = this;
    if (!id) return () => {};
    return follow<ThreadEvent>({
      snapshot: async () => {
        const { conversation } = await api.query(ThreadDocument, { id, last: PAGE });
        if (!conversation) {
          store.setState({ problem: "This conversation was deleted, or belongs to another account." });
          return null;
        }
        const { items, ...fields } = conversation;
        const state = { ...withPage(EMPTY, items), conversation: fields, isLoaded: true, problem: null };
        return { sequence: items.sequence, install: () => store.setState(state) };
      },
      subscribe: (after, sink) => api.subscribe(ThreadEventsDocument, { id, after }).subscribe(sink),
      apply: (event) => store.setState((state) => withEvent(state, event)),
      failed: (error) => {
        const { isLoaded, problem } = store.getState();
        if (!isLoaded && !isPassing(error)) store.setState({ problem: inWords(error) });
        return !(isLoaded && problem);
      },
    });
  }

  accept(conversation: ConversationFragment) {
    this.store.setState((state) => ({ conversation: newer(state.conversation, conversation) }));
  }

  /** Loads one more page, which reaches as far towards `position` as a page can. */
  async loadOlder(position = Infinity) {
    const { older } = this.store.getState();
    if (!this.id || !older) return;
    const last = Math.min(LARGEST_PAGE, PAGE + Math.max(0, older.position - position));
    const { conversation } = await this.api.query(OlderItemsDocument, {
      id: this.id,
      last,
      before: older.cursor,
    });
    if (conversation && this.store.getState().older === older)
      this.store.setState((state) => withPage(state, conversation.items));
  }
}

function withPage(state: ThreadState, { nodes, pageInfo }: ItemPageFragment) {
  const cursor = pageInfo.hasPreviousPage && pageInfo.startCursor;
  const turns = Object.fromEntries(nodes.flatMap(({ turn }) => (turn ? [[turn.id, turn]] : [])));
  return {
    items: addPage(state.items, nodes),
    turns: { ...turns, ...state.turns },
    older: cursor && nodes[0] ? { cursor, position: nodes[0].position } : null,
  };
}

function withEvent(state: ThreadState, event: ThreadEvent): Partial<ThreadState> {
  switch (event.__typename) {
    case "TextAppended": {
      const index = state.items.findLastIndex(({ id }) => id === event.itemId);
      const item = state.items[index];
      if (!item || !("text" in item)) return state;
      return { items: state.items.with(index, { ...item, text: appendText(item.text, event) }) };
    }
    case "ItemChanged": {
      const { turn } = event.item;
      const turns = turn && !state.turns[turn.id] ? { ...state.turns, [turn.id]: turn } : state.turns;
      return { items: placeItem(state.items, event.item), turns };
    }
    case "TurnChanged":
      return { turns: { ...state.turns, [event.turn.id]: event.turn } };
    case "ConversationChanged":
      return { conversation: newer(state.conversation, event.conversation) };
    case "ConversationDeleted":
      return { problem: "This conversation was deleted." };
    default:
      return state;
  }
}
