import { createStore } from "zustand";
import type { Api } from "../api/api";
import { inWords, isPassing, Refusal } from "../api/errors";
import { type DraftFragment, SaveDraftDocument } from "../generated/graphql";
import { backoff } from "../stream/follow";
import { type Content, type Tag, tagOf } from "./tags";

const PAUSE_MS = 400;

interface DraftState extends Content {
  /** What another device wrote while this one was writing too. Saving waits for the user's choice. */
  rival: string | null;
  /** Why the server will not keep it. */
  problem: string | null;
}

/** What the composer holds, kept in step with the conversation's draft on the server. */
export class Draft {
  readonly store = createStore<DraftState>(() => ({ text: "", tags: [], rival: null, problem: null }));
  /** The server's draft that the edits started from. */
  private base: DraftFragment | null = null;
  private latest: DraftFragment | null = null;
  private unsaved = { text: false, tags: false };
  private isSaving = false;
  private failures = 0;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly api: Api,
    private readonly conversationId: string | null,
  ) {}

  /** With no conversation yet, the server has nowhere to keep it. This lets its text outlive a reload. */
  keepInTab(storageKey: string) {
    this.store.setState({ text: sessionStorage.getItem(storageKey) ?? "" });
    this.store.subscribe(({ text }) => sessionStorage.setItem(storageKey, text));
  }

  edit(change: Partial<Content>) {
    this.unsaved.text ||= "text" in change;
    this.unsaved.tags ||= "tags" in change;
    this.store.setState(change);
    this.saveAfter(PAUSE_MS);
  }

  addTag(tag: Tag) {
    const { tags } = this.store.getState();
    if (!tag.runId || !tags.some(({ runId }) => runId === tag.runId)) this.edit({ tags: [...tags, tag] });
  }

  /** Empties the composer, and gives what it held. */
  take(): Content & { version?: number } {
    const { text, tags, rival } = this.store.getState();
    this.store.setState({ rival: null, problem: null });
    this.edit({ text: rival ?? "", tags: [] });
    return { text, tags, version: rival === null ? this.base?.version : undefined };
  }

  /** Puts content in front of whatever has been typed since. */
  putBack(content: Content) {
    const { text, tags } = this.store.getState();
    if (content.text) this.edit({ text: text ? `${content.text}\n\n${text}` : content.text });
    if (content.tags.length) this.edit({ tags: [...content.tags, ...tags] });
  }

  settle(text: string) {
    this.store.setState({ rival: null });
    this.edit({ text });
  }

  /** Takes in the server's draft, from an event or a payload. */
  receive(draft: DraftFragment) {
    if (draft.version >= (this.latest?.version ?? 0)) this.latest = draft;
    // The event for our own save can overtake its response, and would look like another device's edit.
    if (!this.isSaving) this.merge();
  }

  private merge() {
    const { base, latest, unsaved } = this;
    if (!latest || latest.version === base?.version) return;
    const mine = this.store.getState();
    const added = latest.attachments.filter(({ id }) => !base?.attachments.some((old) => old.id === id));
    const isRival = unsaved.text && ![mine.text, base?.text, ""].includes(latest.text);
    this.base = latest;
    this.store.setState({
      text: unsaved.text ? mine.text : latest.text,
      tags: unsaved.tags ? [...mine.tags, ...added.map(tagOf)] : latest.attachments.map(tagOf),
      rival: isRival ? latest.text : mine.rival,
    });
    this.saveAfter(PAUSE_MS);
  }

  private saveAfter(delay: number) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.save(), delay);
  }

  async save() {
    const { conversationId, base } = this;
    const { text, tags, rival } = this.store.getState();
    if (!conversationId || !base || this.isSaving || rival !== null) return;
    if (!this.unsaved.text && !this.unsaved.tags) return;
    this.isSaving = true;
    try {
      const attachments = tags.map(({ input }) => input);
      const input = { conversationId, text, attachments, baseVersion: base.version };
      const { conversation, userErrors } = await this.api.mutate(SaveDraftDocument, input);
      const [error] = userErrors;
      if (conversation) this.receive(conversation.draft);
      // Versions fall when the server is restored from a backup.
      if (conversation && conversation.draft.version < base.version) this.latest = conversation.draft;
      if (error && error.code !== "DRAFT_CHANGED") throw new Refusal(error.code, error.message);
      if (!error && conversation) this.saved({ text, tags }, conversation.draft);
      this.saveAfter(PAUSE_MS);
    } catch (error) {
      if (isPassing(error)) this.saveAfter(backoff(this.failures++));
      else this.store.setState({ problem: inWords(error) });
    } finally {
      this.isSaving = false;
      this.merge();
    }
  }

  private saved(sent: Content, draft: DraftFragment) {
    const now = this.store.getState();
    this.base = draft;
    this.failures = 0;
    this.unsaved = { text: now.text !== sent.text, tags: now.tags !== sent.tags };
    this.store.setState({ problem: null, tags: this.unsaved.tags ? now.tags : draft.attachments.map(tagOf) });
  }
}
