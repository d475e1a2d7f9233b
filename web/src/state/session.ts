import { Subject } from "rxjs";
import { createStore } from "zustand";
import { Api, type Mutation, type Payload } from "../api/api";
import { createApollo } from "../api/client";
import { Refusal } from "../api/errors";
import type { ConversationFragment } from "../generated/graphql";
import type { SignIn } from "../signin/identity";
import { Draft } from "./draft";
import { Importer } from "./importer";
import { Inbox } from "./inbox";
import { createLayout } from "./layout";
import { Outbox } from "./outbox";
import { Palette } from "./palette";
import { Thread } from "./thread";
import { Toasts } from "./toasts";

const KEPT_THREADS = 8;

type Result = Payload & { conversation?: ConversationFragment | null };

/** All that the app holds for one signed-in user. */
export class Session {
  readonly api: Api;
  readonly inbox: Inbox;
  readonly outbox: Outbox;
  readonly importer: Importer;
  readonly toasts = new Toasts();
  readonly palette = new Palette();
  readonly layout = createLayout();
  readonly connection = createStore(() => ({ isConnected: false }));
  /** Conversations that this window began from its empty chat. */
  readonly started = new Subject<ConversationFragment>();
  private readonly threads = new Map<string | null, Thread>();
  private readonly drafts = new Map<string | null, Draft>();

  readonly signOut: () => void;

  /** What a tab keeps across reloads is named after `owner`, so that no other account gets it. */
  constructor({ owner, getToken, onRefused, signOut }: SignIn) {
    const apollo = createApollo(getToken, {
      connected: (isConnected) => this.connection.setState({ isConnected }),
      unauthenticated: onRefused,
    });
    this.signOut = signOut;
    this.api = new Api(apollo, getToken);
    this.inbox = new Inbox(this.api);
    this.importer = new Importer(this.api);
    this.outbox = new Outbox(this, `antiphon.outbox.${owner}`);
    this.draft(null).keepInTab(`antiphon.draft.${owner}`);
  }

  /** The last few are kept, so that going back to one shows it at once. */
  thread(id: string | null): Thread {
    const thread = this.threads.get(id) ?? this.newThread(id);
    this.threads.delete(id);
    this.threads.set(id, thread);
    for (const old of [...this.threads.keys()].slice(0, -KEPT_THREADS)) this.threads.delete(old);
    return thread;
  }

  draft(conversationId: string | null): Draft {
    const draft = this.drafts.get(conversationId) ?? new Draft(this.api, conversationId);
    this.drafts.set(conversationId, draft);
    return draft;
  }

  /** Runs a mutation, and takes in the conversation that it returns. A refusal is thrown. */
  async mutate<R extends Result, Input>(mutation: Mutation<R, Input>, input: NoInfer<Input>): Promise<R> {
    const payload = await this.api.mutate(mutation, input);
    if (payload.conversation) this.threads.get(payload.conversation.id)?.accept(payload.conversation);
    const [error] = payload.userErrors;
    if (error) throw new Refusal(error.code, error.message);
    return payload;
  }

  /** As `mutate`, but a failure is shown to the user, and gives null. */
  async act<R extends Result, Input>(mutation: Mutation<R, Input>, input: NoInfer<Input>): Promise<R | null> {
    try {
      return await this.mutate(mutation, input);
    } catch (error) {
      this.toasts.complain(error);
      return null;
    }
  }

  private newThread(id: string | null): Thread {
    const thread = new Thread(this.api, id);
    thread.store.subscribe(({ conversation }, before) => {
      if (conversation && conversation !== before.conversation) this.draft(id).receive(conversation.draft);
    });
    return thread;
  }
}
