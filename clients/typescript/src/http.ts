import { AntiphonError, fromGraphQL, type GraphQLErrors, unreachable } from "./errors.js";

export interface Answer {
  status: number;
  body: string;
}

export const bearer = (token: string) => ({ Authorization: `Bearer ${token}` });

/** Gives up after `timeoutMs`, because a request on a connection that died silently would never end. */
export async function exchange(url: string, options: Parameters<typeof fetch>[1], timeoutMs?: number) {
  const aborting = new AbortController();
  const timer = timeoutMs && setTimeout(() => aborting.abort(), timeoutMs);
  options.signal?.addEventListener("abort", () => aborting.abort());
  try {
    const response = await fetch(url, { ...options, signal: aborting.signal });
    return { status: response.status, body: await response.text() };
  } catch {
    throw unreachable();
  } finally {
    clearTimeout(timer);
  }
}

/** The JSON of an answer that succeeded. Every route of the server words a refusal as GraphQL's `errors`. */
export function parseAnswer<Body>({ status, body }: Answer): Body {
  let parsed: (Body & { errors?: GraphQLErrors }) | undefined;
  try {
    parsed = JSON.parse(body) as typeof parsed;
  } catch {
    // A proxy's error page, or a hotel's sign-in page, is judged by its status below.
  }
  if (parsed?.errors?.length) throw fromGraphQL(parsed.errors);
  if (parsed && status === 200) return parsed;
  if (status < 400 || status >= 500 || status === 408 || status === 429) throw unreachable();
  throw new AntiphonError(status === 413 ? "REQUEST_TOO_LARGE" : "HTTP", `The request failed (${status}).`);
}
