import { Subject } from "rxjs";
import { createStore } from "zustand";
import type { Api } from "../api/api";
import {
  InboxDocument,
  InboxEventsDocument,
  type InboxEventsSubscription,
  type InboxQuery,
  type ListedFragment,
  type NotificationFragment,
  type ViewerFragment,
} from "../generated/graphql";
import { follow, newer } from "../stream/follow";

export interface Filter {
  archived: boolean;
  projectId: string | null;
}

interface InboxState {
  viewer: ViewerFragment | null;
  /** Null marks a deleted one, so that a late page cannot bring it back. */
  conversations: Record<string, ListedFragment | null>;
  /** How far each filter's list is loaded. */
  pages: Record<string, InboxQuery["conversations"]["pageInfo"]>;
}

export const EVERYTHING: Filter = { archived: false, projectId: null };
export const timeZone = () => Intl.DateTimeFormat().resolvedOptions().timeZone;
export const filterKey = ({ archived, projectId }: Filter) => `${archived} ${projectId}`;

/** The user's list of conversations, and their notifications. */
export class Inbox {
  readonly store = createStore<InboxState>(() => ({ viewer: null, conversations: {}, pages: {} }));
  readonly notifications = new Subject<NotificationFragment>();

  constructor(private readonly api: Api) {}

  follow(): () => void {
    return follow<InboxEventsSubscription["event"]>({
      snapshot: async () => {
        const { viewer, conversations } = await this.query(EVERYTHING);
        const state = { viewer, ...withPage({ conversations: {}, pages: {} }, EVERYTHING, conversations) };
        return { sequence: conversations.sequence, install: () => this.store.setState(state) };
      },
      subscribe: (after, sink) =>
        this.api.subscribe(InboxEventsDocument, { after, timeZone: timeZone() }).subscribe(sink),
      apply: (event) => this.apply(event),
      failed: () => true,
    });
  }

  async loadMore(filter: Filter) {
    const { conversations } = await this.query(
      filter,
      this.store.getState().pages[filterKey(filter)]?.endCursor,
    );
    this.store.setState((state) => withPage(state, filter, conversations));
  }

  private query(filter: Filter, after?: string | null) {
    return this.api.query(InboxDocument, { ...filter, after, timeZone: timeZone() });
  }

  private apply(event: InboxEventsSubscription["event"]) {
    let { conversations } = this.store.getState();
    if (event.__typename === "ConversationChanged")
      conversations = merged(conversations, [event.conversation]);
    if (event.__typename === "ConversationDeleted")
      conversations = { ...conversations, [event.conversationId]: null };
    this.store.setState({ conversations, viewer: event.viewer });
    if (event.__typename === "NotificationRaised") this.notifications.next(event);
  }
}

/** In the server's order: pinned ones first, then by latest activity. */
export function listed(conversations: InboxState["conversations"], filter: Filter): ListedFragment[] {
  return Object.values(conversations)
    .filter((each): each is ListedFragment => each?.isArchived === filter.archived)
    .filter((each) => !filter.projectId || each.project?.id === filter.projectId)
    .sort((a, b) => +b.isPinned - +a.isPinned || Date.parse(b.lastActivityAt) - Date.parse(a.lastActivityAt));
}

function withPage(state: Omit<InboxState, "viewer">, filter: Filter, page: InboxQuery["conversations"]) {
  return {
    conversations: merged(state.conversations, page.nodes),
    pages: { ...state.pages, [filterKey(filter)]: page.pageInfo },
  };
}

function merged(held: InboxState["conversations"], received: ListedFragment[]) {
  const all = { ...held };
  for (const each of received) if (all[each.id] !== null) all[each.id] = newer(all[each.id], each);
  return all;
}
