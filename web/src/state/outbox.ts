import { createStore } from "zustand";
import { createJSONStorage, persist } from "zustand/middleware";
import { newKey } from "../api/api";
import { isPassing } from "../api/errors";
import { SendMessageDocument, type SendMessageInput } from "../generated/graphql";
import { backoff } from "../stream/follow";
import type { Session } from "./session";
import type { Content } from "./tags";

export type Destination = Pick<SendMessageInput, "conversationId" | "agentId" | "projectId">;

export interface Outgoing extends Content {
  clientKey: string;
  to: Destination;
  clearDraftVersion?: number;
  /** Whether to show it in the queue, where the server will probably put it. */
  willQueue: boolean;
  /** A delivered message is still shown, until the stream has brought it into the transcript. */
  state: "sending" | "retrying" | "delivered";
}

/** Sends messages in order, each until the server answers. Its `clientKey` makes a repeat harmless. */
export class Outbox {
  /** It outlives a reload of the tab. */
  readonly store;
  private isFlushing = false;
  private isOpen = false;

  constructor(
    private readonly session: Session,
    storageKey: string,
  ) {
    this.store = createStore(
      persist(() => ({ messages: [] as Outgoing[] }), {
        name: storageKey,
        storage: createJSONStorage(() => sessionStorage),
        partialize: ({ messages }) => ({ messages: messages.filter(({ state }) => state !== "delivered") }),
      }),
    );
  }

  /** Sends what a reload left behind, and goes on until the result is called, at sign-out. */
  open(): () => void {
    this.isOpen = true;
    void this.flush();
    return () => void (this.isOpen = false);
  }

  send(to: Destination, { text, tags, version }: Content & { version?: number }, willQueue: boolean) {
    const message = { clientKey: newKey(), to, text, tags, willQueue, clearDraftVersion: version };
    this.store.setState(({ messages }) => ({ messages: [...messages, { ...message, state: "sending" }] }));
    void this.flush();
  }

  forget(isDone: (message: Outgoing) => boolean) {
    const { messages } = this.store.getState();
    if (messages.some(isDone)) this.store.setState({ messages: messages.filter((each) => !isDone(each)) });
  }

  private async flush() {
    if (this.isFlushing) return;
    this.isFlushing = true;
    for (let message, failures = 0; this.isOpen && (message = this.next());) {
      const { clientKey } = message;
      try {
        await this.deliver(message);
        failures = 0;
      } catch (error) {
        if (isPassing(error)) {
          this.update((each) => each.clientKey === clientKey, { state: "retrying" });
          await new Promise((resolve) => setTimeout(resolve, backoff(failures++)));
        } else {
          this.forget((each) => each.clientKey === clientKey);
          this.session.draft(message.to.conversationId ?? null).putBack(message);
          this.session.toasts.complain(error);
        }
      }
    }
    this.isFlushing = false;
  }

  private next() {
    return this.store.getState().messages.find(({ state }) => state !== "delivered");
  }

  private async deliver({ to, text, tags, clientKey, clearDraftVersion }: Outgoing) {
    const input = { ...to, text, clientKey, clearDraftVersion, attachments: tags.map((tag) => tag.input) };
    const { conversation, message } = await this.session.mutate(SendMessageDocument, input);
    const isThis = (each: Outgoing) => each.clientKey === clientKey;
    if (message) this.update(isThis, { state: "delivered", willQueue: false });
    else this.forget(isThis);
    if (conversation && !to.conversationId) {
      // Those that were sent behind the first message follow it into its new conversation.
      this.update((each) => !each.to.conversationId, { to: { conversationId: conversation.id } });
      this.session.started.next(conversation);
    }
  }

  private update(matches: (message: Outgoing) => boolean, change: Partial<Outgoing>) {
    this.store.setState(({ messages }) => ({
      messages: messages.map((each) => (matches(each) ? { ...each, ...change } : each)),
    }));
  }
}
