/** A sign-in through the provider, as all of the browser's tabs share it. Its token lies where any other does. */
import { readToken, saveToken } from "../api/token";
import { forgetProviderTokens, type Provider, refreshedToken } from "./provider";

const KEY = "antiphon.sign-on";

/** A token is renewed once this share of its life has passed. */
const USED_UP = 0.8;

interface SignOn {
  provider: Provider;
  subject: string;
  /** By this device's clock. Null once the provider has declined to renew the token. */
  renewAt: number | null;
}

export const readSignOn = () => JSON.parse(localStorage.getItem(KEY) ?? "null") as SignOn | null;

export function saveSignOn(provider: Provider, subject: string, token: string) {
  const renewAt = Date.now() + lifeOf(token) * USED_UP;
  localStorage.setItem(KEY, JSON.stringify({ provider, subject, renewAt }));
  saveToken(token);
}

export function forgetSignOn() {
  const signOn = readSignOn();
  localStorage.removeItem(KEY);
  if (signOn) forgetProviderTokens(signOn.provider).catch(reportError);
}

/** In milliseconds. It goes by the token's own start where it has one, since this device's clock may be wrong. */
function lifeOf(jwt: string): number {
  const claims = atob(jwt.split(".")[1]!.replaceAll("-", "+").replaceAll("_", "/"));
  const { exp, iat = Date.now() / 1000 } = JSON.parse(claims) as { exp: number; iat?: number };
  return (exp - iat) * 1000;
}

export async function renewIfDue() {
  const renewAt = readSignOn()?.renewAt;
  if (renewAt && renewAt <= Date.now()) await renew(readToken());
}

/**
 * Replaces `old`, unless another tab has, and says whether there is a newer token. One tab goes at a time,
 * because a provider may end the sign-in if a refresh token is used twice.
 */
export async function renew(old: string | null): Promise<boolean> {
  return navigator.locks.request(KEY, async () => {
    const signOn = readSignOn();
    if (readToken() !== old) return true;
    if (!signOn?.renewAt) return false;
    const token = await refreshedToken(signOn.provider);
    if (readToken() !== old) return true; // The user signed out meanwhile.
    const isNew = token !== null && token !== old;
    if (isNew) saveSignOn(signOn.provider, signOn.subject, token);
    else localStorage.setItem(KEY, JSON.stringify({ ...signOn, renewAt: null }));
    return isNew;
  });
}
