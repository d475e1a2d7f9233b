// Apollo Client asks the same twice, with automatic persisted queries. Prints the requests that it made.

import { createHash } from "node:crypto";
import { ApolloClient, gql, HttpLink, InMemoryCache } from "@apollo/client";
import { PersistedQueryLink } from "@apollo/client/link/persisted-queries";

const [url, token] = process.argv.slice(2);
const requests = [];
const http = new HttpLink({
  uri: `${url}/graphql`,
  headers: { Authorization: `Bearer ${token}` },
  fetch(address, options) {
    const hasText = `${decodeURIComponent(address)}${options.body}`.includes("unreadCount");
    requests.push(`${options.method} ${hasText ? "text" : "hash"}`);
    return fetch(address, options);
  },
});
const sha256 = (text) => createHash("sha256").update(text).digest("hex");
const link = new PersistedQueryLink({ sha256, useGETForHashedQueries: true }).concat(http);
const client = new ApolloClient({ link, cache: new InMemoryCache() });
const query = gql`query Persisted { viewer { name unreadCount } }`;
const ask = async () => (await client.query({ query, fetchPolicy: "no-cache" })).data.viewer.name;
console.log(JSON.stringify({ names: [await ask(), await ask()], requests }));
