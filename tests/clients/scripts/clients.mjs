// Each outside client, as `request(document, variables)` and `subscribe(document, variables)`.

import { EventEmitter, on } from "node:events";
import { ApolloClient, HttpLink, InMemoryCache } from "@apollo/client";
import * as urqlCore from "@urql/core";
import { print } from "graphql";
import * as sse from "graphql-sse";
import * as ws from "graphql-ws";
import { SubscriptionClient } from "subscriptions-transport-ws";
import WebSocket from "ws";
import { cacheOptions } from "../../../examples/client/apollo-cache.mjs";
import { possibleTypes } from "./operations.mjs";

const quickly = () => new Promise((resolve) => setTimeout(resolve, 200));

function dataOf({ data, error, errors }) {
  if (error || errors) throw error ?? new Error(JSON.stringify(errors));
  return data;
}

/** The results that `start` sends to an observer. */
async function* observed(start) {
  const emitter = new EventEmitter();
  const results = on(emitter, "next", { close: ["complete"] });
  const subscription = start({
    next: (result) => emitter.emit("next", result),
    error: (error) => emitter.emit("error", error),
    complete: () => emitter.emit("complete"),
  });
  try {
    for await (const [result] of results) yield dataOf(result);
  } finally {
    emitter.on("error", () => {});
    subscription.unsubscribe();
  }
}

function overStreams(subscribe) {
  const request = async (...operation) => {
    for await (const data of subscribe(...operation)) return data;
  };
  return { request, subscribe };
}

function withSink(client) {
  return overStreams((document, variables) =>
    observed((sink) => ({ unsubscribe: client.subscribe({ query: print(document), variables }, sink) })),
  );
}

const graphqlWs = (retryAttempts) => (url, headers) =>
  withSink(
    ws.createClient({
      url: url.replace("http", "ws"),
      webSocketImpl: WebSocket,
      connectionParams: headers,
      retryAttempts,
      retryWait: quickly,
      shouldRetry: () => true,
    }),
  );

const graphqlSse = (retryAttempts) => (url, headers) =>
  withSink(sse.createClient({ url, headers, retryAttempts, retry: quickly }));

// The legacy client drops its listeners before it closes a socket. Unlike a browser, `ws` then throws.
class BrowserLikeSocket extends WebSocket {
  constructor(...options) {
    super(...options);
    this.on("error", () => {});
  }
}

function legacy(url, headers) {
  return overStreams((query, variables) =>
    observed((observer) => {
      const address = url.replace("http", "ws");
      // By default it gives a connection one second to open.
      const options = { connectionParams: headers, minTimeout: 60_000, timeout: 60_000 };
      const client = new SubscriptionClient(address, options, BrowserLikeSocket);
      client.onDisconnected(() => observer.error(new Error("closed")));
      client.request({ query, variables }).subscribe(observer);
      return { unsubscribe: () => client.close() };
    }),
  );
}

function apollo(uri, headers) {
  const cache = new InMemoryCache(cacheOptions(possibleTypes()));
  const client = new ApolloClient({ cache, link: new HttpLink({ uri, headers }) });
  return {
    cache,
    request: async (query, variables) =>
      dataOf(
        await (query.definitions.some((definition) => definition.operation === "mutation")
          ? client.mutate({ mutation: query, variables, fetchPolicy: "no-cache" })
          : client.query({ query, variables, fetchPolicy: "network-only" })),
      ),
    subscribe: (query, variables) =>
      observed((observer) => client.subscribe({ query, variables }).subscribe(observer)),
  };
}

function urql(url, headers) {
  const client = urqlCore.createClient({
    url,
    exchanges: [urqlCore.fetchExchange],
    fetchOptions: { headers },
    fetchSubscriptions: true,
  });
  return {
    request: async (query, variables) => {
      const isMutation = query.definitions.some((definition) => definition.operation === "mutation");
      return dataOf(await client[isMutation ? "mutation" : "query"](query, variables));
    },
    subscribe: (query, variables) =>
      observed((observer) =>
        client.subscription(query, variables).subscribe((result) => {
          // urql reports no difference between a stream that was completed and one that was ended.
          if (result.hasNext || result.error) observer.next(result);
          else observer.error(new Error("ended"));
        }),
      ),
  };
}

export const clients = {
  "graphql-ws": graphqlWs(0),
  "graphql-ws with retries": graphqlWs(Infinity),
  "subscriptions-transport-ws": legacy,
  "graphql-sse": graphqlSse(0),
  "graphql-sse with retries": graphqlSse(Infinity),
  apollo,
  urql,
};
