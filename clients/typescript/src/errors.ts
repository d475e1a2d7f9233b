/** A request failed. `code` is the server's `extensions.code`, or NETWORK if the server gave no answer. */
export class AntiphonError extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export type GraphQLErrors = readonly { message: string; extensions?: { code?: unknown } }[];

export const unreachable = () =>
  new AntiphonError("NETWORK", "The server cannot be reached. Check your connection and try again.");

export const fromGraphQL = ([first]: GraphQLErrors) =>
  first ? new AntiphonError(String(first.extensions?.code), first.message) : unreachable();

/** Takes what anything threw, such as an app's function for tokens, as a failure to reach the server. */
export const asError = (thrown: unknown) => (thrown instanceof AntiphonError ? thrown : unreachable());

/** Whether the same request may well succeed a moment later. */
export const isPassing = (error: unknown) =>
  ["NETWORK", "UNAVAILABLE", "RATE_LIMITED"].includes(asError(error).code);

/** In milliseconds. The jitter keeps a restarted server's clients from all coming back at once. */
export const backoff = (failures: number) => Math.min(200 * 2 ** failures, 4000) * (0.5 + Math.random() / 2);
