/** The playground at /graphql reads the same key. */
const KEY = "antiphon.token";

/** Takes the token from a sign-in link, if this is one, and keeps it out of the browser's history. */
export function readToken(): string | null {
  const linked = new URLSearchParams(location.hash.slice(1)).get("token");
  if (linked) {
    saveToken(linked);
    history.replaceState(null, "", location.pathname + location.search);
  }
  return localStorage.getItem(KEY);
}

export function saveToken(token: string | null) {
  if (token) localStorage.setItem(KEY, token);
  else localStorage.removeItem(KEY);
}
