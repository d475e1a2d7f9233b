import { ApolloClient, ApolloLink, HttpLink } from "@apollo/client";
import { ErrorLink } from "@apollo/client/link/error";
import { GraphQLWsLink } from "@apollo/client/link/subscriptions";
import { OperationTypeNode } from "graphql";
import { createClient } from "graphql-ws";
import { createCache } from "./cache";
import { refusalOf } from "./errors";
import type { GetToken } from "./token";
import { ROOT } from "../shell/paths";

const PING_MS = 15_000;
const REQUEST_MS = 60_000;
const FORBIDDEN = 4403;

interface Listeners {
  connected: (isConnected: boolean) => void;
  unauthenticated: () => void;
}

export function createApollo(getToken: GetToken, on?: Listeners): ApolloClient {
  const credentials = async () => ({ Authorization: `Bearer ${await getToken()}` });
  const http = new HttpLink({
    uri: `${ROOT}graphql`,
    // Without a limit, a request on a connection that died silently would never be retried.
    fetch: async (url, options) => {
      const headers = { ...options?.headers, ...(await credentials()) };
      const signals = [AbortSignal.timeout(REQUEST_MS), ...(options?.signal ? [options.signal] : [])];
      return fetch(url, { ...options, headers, signal: AbortSignal.any(signals) });
    },
  });
  const watchToken = new ErrorLink(({ error }) => {
    if (refusalOf(error)?.code === "UNAUTHENTICATED") on?.unauthenticated();
  });
  const transport = ApolloLink.split(
    ({ operationType }) => operationType === OperationTypeNode.SUBSCRIPTION,
    new GraphQLWsLink(createSocket(credentials, on)),
    http,
  );
  return new ApolloClient({
    link: watchToken.concat(transport),
    cache: createCache(),
    // A request that is already on its way may have been answered before the change that prompts the next.
    queryDeduplication: false,
  });
}

function createSocket(credentials: () => Promise<Record<string, string>>, on?: Listeners) {
  let silence: ReturnType<typeof setTimeout>;
  const socket = createClient({
    url: `${location.origin.replace("http", "ws")}${ROOT}graphql`,
    connectionParams: credentials,
    connectionAckWaitTimeout: PING_MS,
    retryAttempts: 0, // Each subscriber reconnects by itself: `follow` does so from the last sequence.
    keepAlive: PING_MS,
    on: {
      connected: () => on?.connected(true),
      // After sleep or a change of network, a dead socket can look open for minutes.
      ping: (wasReceived) => {
        if (!wasReceived) silence = setTimeout(() => socket.terminate(), PING_MS);
      },
      pong: () => clearTimeout(silence),
      closed: (event) => {
        clearTimeout(silence);
        on?.connected(false);
        if ((event as CloseEvent).code === FORBIDDEN) on?.unauthenticated();
      },
    },
  });
  return socket;
}
