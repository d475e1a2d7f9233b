/** Applies events to plain state. It imports nothing, and works with whichever fields an app selects. */

export interface ItemLike {
  id: string;
  position: number;
  text?: string;
  status?: string;
  turn?: { id: string } | null;
}

export interface Transcript {
  sequence: number;
  conversation: object | null;
  /** In order of position. */
  items: readonly ItemLike[];
  /** Whether earlier items are still to be paged in. Events about those are then passed over. */
  hasOlder?: boolean;
}

interface AnyEvent {
  __typename: string;
  sequence: number;
}

type TextPiece = { offset: number; text: string };

type KnownEvent =
  | { __typename: "ItemChanged"; item: ItemLike }
  | ({ __typename: "TextAppended"; itemId: string } & TextPiece)
  | { __typename: "TurnChanged"; turn?: { id: string } }
  | { __typename: "ConversationChanged"; conversation?: object }
  | { __typename: "ConversationDeleted" };

/**
 * The state after one of `conversationEvents`. What the event leaves alone keeps its identity. An event that
 * was applied before changes nothing. `ResyncRequired` is for the caller, who must query again.
 */
export function reduce<State extends Transcript>(state: State, event: AnyEvent): State {
  if (event.sequence <= state.sequence || event.__typename === "ResyncRequired") return state;
  return { ...state, ...changesOf(state, event as unknown as KnownEvent), sequence: event.sequence };
}

function changesOf({ items, conversation, hasOlder }: Transcript, event: KnownEvent): Partial<Transcript> {
  switch (event.__typename) {
    case "TextAppended": {
      const index = lastIndex(items, ({ id }) => id === event.itemId);
      const item = items[index];
      if (item?.text === undefined) return {};
      return { items: spliced(items, index, 1, { ...item, text: appendText(item.text, event) }) };
    }
    case "ItemChanged": {
      const isUnloaded = hasOlder && items[0] && event.item.position < items[0].position;
      return isUnloaded ? {} : { items: placeItem(items, event.item) };
    }
    case "TurnChanged": {
      const { turn } = event;
      const text = JSON.stringify(turn);
      const isStale = (item: ItemLike) =>
        turn && item.turn?.id === turn.id && JSON.stringify(item.turn) !== text;
      return items.some(isStale)
        ? { items: items.map((item) => (isStale(item) ? { ...item, turn } : item)) }
        : {};
    }
    case "ConversationChanged":
      return event.conversation ? { conversation: newer(conversation, event.conversation) } : {};
    case "ConversationDeleted":
      return { conversation: null, items: [], hasOlder: false };
    default:
      return {};
  }
}

/**
 * Applies `TextAppended`, which may overlap what a snapshot gave. A piece past the end is passed over: the
 * item's closing `ItemChanged` brings the whole text.
 */
export function appendText(held: string, { offset, text }: TextPiece): string {
  return offset > held.length ? held : held + text.slice(held.length - offset);
}

/** Applies `ItemChanged`. An old item can change too, so it goes by its position and not at the end. */
export function placeItem<Item extends ItemLike>(items: readonly Item[], item: Item): Item[] {
  const index = lastIndex(items, ({ position }) => position <= item.position);
  const held = items[index];
  if (held?.position !== item.position) return spliced(items, index + 1, 0, item);
  const isBehind = item.status === "IN_PROGRESS" && (item.text ?? "").length < (held.text ?? "").length;
  return spliced(items, index, 1, isBehind ? { ...item, text: held.text } : item);
}

/** A mutation's payload or a page can arrive after later events. This picks the later of two conversations. */
export function newer<Conversation extends object>(
  held: Conversation | null | undefined,
  received: Conversation,
) {
  const sequenceOf = (conversation: { sequence?: number }) => conversation.sequence ?? 0;
  return held && sequenceOf(held) > sequenceOf(received) ? held : received;
}

/** What changes is nearly always at the end. */
function lastIndex<Item>(items: readonly Item[], matches: (item: Item) => boolean) {
  let index = items.length - 1;
  while (index >= 0 && !matches(items[index]!)) index--;
  return index;
}

function spliced<Item>(items: readonly Item[], index: number, count: number, item: Item) {
  const copy = items.slice();
  copy.splice(index, count, item);
  return copy;
}
