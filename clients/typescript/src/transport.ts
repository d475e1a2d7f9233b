import { documentOf } from "./documents.js";
import { unreachable } from "./errors.js";
import type { ConversationFragment, Mutations, UserMessageItem } from "./types.js";
import { bearer, exchange, parseAnswer } from "./http.js";
import type { Sink } from "./resume.js";
import { Socket } from "./socket.js";
import { Signal, Store } from "./store.js";
import { Tokens, type TokenSource } from "./tokens.js";

export interface TransportOptions {
  /** The whole address of `/graphql`. */
  url: string;
  token: TokenSource;
  /** It is needed only where there is no global `WebSocket`, as in Node 20. */
  webSocketImpl?: unknown;
  /** A socket that is silent for this long, though it is pinged, is taken for dead. The default is 25 s. */
  silenceMs?: number;
  /** A request with no answer after this long has failed. The default is 30 s. */
  timeoutMs?: number;
}

export interface Outcome {
  conversation?: ConversationFragment | null;
  message?: UserMessageItem | null;
}

/** Requests go by HTTP, and all subscriptions share a WebSocket that is open while there are any. */
export class Transport {
  readonly tokens: Tokens;
  readonly connection = new Store({ isConnected: false, isPaused: false });
  /** Whatever waits to try again should do so now. */
  readonly woken = new Signal();
  /** The payload of each mutation. */
  readonly answered = new Signal<[Outcome]>();
  private socket?: Socket;

  constructor(readonly options: TransportOptions) {
    if (!/^https?:\/\//.test(options.url)) throw new TypeError("`url` must start with http:// or https://.");
    if (!options.token) throw new TypeError("`token` must be a token, or a function that gives one.");
    this.tokens = new Tokens(options.token);
  }

  get isPaused() {
    return this.connection.getState().isPaused;
  }

  request<Data>(query: string, variables: object = {}): Promise<Data> {
    const { url, timeoutMs = 30_000 } = this.options;
    const body = JSON.stringify({ query, variables });
    return this.tokens.use(async (token) => {
      const headers = { ...bearer(token), "Content-Type": "application/json", Accept: "application/json" };
      const answer = await exchange(url, { method: "POST", headers, body }, timeoutMs);
      const { data } = parseAnswer<{ data?: Data }>(answer);
      if (!data) throw unreachable();
      return data;
    });
  }

  async mutate<Name extends keyof Mutations>(name: Name, input: Mutations[Name]["input"]) {
    const document = documentOf(name.charAt(0).toUpperCase() + name.slice(1));
    const variables = document.includes("(input:$input)") ? { input } : input;
    const { payload } = await this.request<Pick<Mutations[Name], "payload">>(document, variables);
    const { conversation, message } = payload as Outcome;
    // The message of a new version replaces items, which only a resync can do.
    this.answered.emit({ conversation, message: name === "sendMessage" ? message : null });
    return payload;
  }

  subscribe<Data>(query: string, variables: Record<string, unknown>, sink: Sink<Data>) {
    if (!this.socket || this.socket.isClosed) {
      this.socket = new Socket({
        url: this.options.url,
        tokens: this.tokens,
        webSocketImpl: this.webSocketImpl(),
        silenceMs: this.options.silenceMs ?? 25_000,
        onConnected: (isConnected) => this.connection.set({ isConnected }),
      });
    }
    return this.socket.subscribe(query, variables, sink);
  }

  webSocketImpl() {
    const found = this.options.webSocketImpl ?? (typeof WebSocket === "undefined" ? null : WebSocket);
    if (!found)
      throw new TypeError("There is no WebSocket here. Pass `webSocketImpl`, such as that of `ws`.");
    return found;
  }

  /** Waits that long, or until the client is resumed. While it is paused, only that ends the wait. */
  rest(milliseconds: number) {
    return new Promise<void>((resolve) => {
      const timer = setTimeout(() => this.isPaused || end(), milliseconds);
      const unsubscribe = this.woken.subscribe(end);
      function end() {
        clearTimeout(timer);
        unsubscribe();
        resolve();
      }
    });
  }

  pause() {
    this.connection.set({ isPaused: true });
    this.socket?.close();
  }

  resume() {
    if (!this.isPaused) this.socket?.close();
    this.connection.set({ isPaused: false });
    this.woken.emit();
  }
}
