/** The playground at /graphql reads the same key. */
const KEY = "antiphon.token";

/** Each request asks for its token afresh, because one from single sign-on is renewed as it expires. */
export type GetToken = () => Promise<string>;

export const readToken = () => localStorage.getItem(KEY);

export function saveToken(token: string | null) {
  if (token) localStorage.setItem(KEY, token);
  else localStorage.removeItem(KEY);
}
