/** Who is signed in, and each way in which that changes. */
import { createStore } from "zustand";
import { createApollo } from "../api/client";
import { inWords, Refusal, refusalOf } from "../api/errors";
import { type GetToken, readToken, saveToken } from "../api/token";
import { SignedInDocument } from "../generated/graphql";
import { forgetKept } from "../ui/kept";
import { CALLBACK, goToProvider, readProvider, returnFromProvider } from "./provider";
import { forgetSignOn, readSignOn, renew, renewIfDue, saveSignOn } from "./signOn";

interface Identity {
  /** It stays the same for as long as one sign-in lasts. It is undefined until that is known. */
  key?: string | null;
  /** Why the last sign-in failed or ended. */
  problem?: { message: string };
}

export const identity = createStore<Identity>(() => ({}));

const REVOKED = "The server does not accept that token. It may have been revoked.";

const savedKey = () => readSignOn()?.subject ?? readToken();
const ownerOf = (key: string) => (readSignOn() ? key : key.slice(-6));
const complain = (message: string) => identity.setState({ key: savedKey(), problem: { message } });

/** Takes a sign-in from the page's address, and follows those of the other tabs. */
export function followSignIns() {
  async function arrive() {
    try {
      await (location.pathname === CALLBACK ? finishSignOn() : takeLink());
      identity.setState({ key: savedKey() });
    } catch (error) {
      complain(inWords(error));
    }
  }
  addEventListener("hashchange", () => void arrive());
  addEventListener("storage", () => identity.setState({ key: savedKey() }));
  void arrive();
}

/** A link's token is kept out of the browser's history. It replaces a working sign-in only if it works too. */
async function takeLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (token === readToken()) return;
  if (savedKey() && !(await isAccepted(token)))
    throw new Refusal(
      "UNAUTHENTICATED",
      "That sign-in link no longer works. You are still signed in as before.",
    );
  adopt(token);
}

async function finishSignOn() {
  const provider = await readProvider();
  if (!provider) throw new Refusal("SIGN_ON_FAILED", "This server has no single sign-on.");
  const { subject, token } = await returnFromProvider(provider);
  if (await isAccepted(token)) return saveSignOn(provider, subject, token);
  signOut();
  throw new Refusal("UNAUTHENTICATED", "You signed in at the provider, but this server does not admit you.");
}

async function isAccepted(token: string): Promise<boolean> {
  if (!/^[!-~]+$/.test(token)) return false; // It would not fit in a header.
  try {
    await createApollo(() => Promise.resolve(token)).query({ query: SignedInDocument });
    return true;
  } catch (error) {
    if (refusalOf(error)?.code === "UNAUTHENTICATED") return false;
    throw error;
  }
}

function adopt(token: string) {
  forgetSignOn();
  saveToken(token);
  identity.setState({ key: token, problem: undefined });
}

export async function signInWith(token: string) {
  if (!(await isAccepted(token)))
    throw new Refusal("UNAUTHENTICATED", "The server does not accept that token.");
  adopt(token);
}

function signOut(message?: string) {
  saveToken(null);
  forgetSignOn();
  forgetKept();
  identity.setState({ key: null, problem: message ? { message } : undefined });
}

/** Once the account's deletion is done, this signs out, and drops the unsent text that a sign-out keeps. */
export async function leaveForGood(deletion: Promise<unknown>) {
  const prefix = `antiphon.${ownerOf(savedKey()!)}`;
  await deletion;
  signOut();
  for (const key of Object.keys(localStorage)) if (key.startsWith(prefix)) localStorage.removeItem(key);
}

/** What a `Session` needs of the sign-in with this key. It never gets the token of a later one. */
export function signInOf(key: string) {
  const isSignOn = readSignOn() !== null;
  let held = readToken() ?? "";
  let recovery: Promise<void> | undefined;

  const getToken: GetToken = async () => {
    // If the provider cannot be reached the old token may still do, and the next request tries again.
    if (savedKey() === key) await renewIfDue().catch(() => {});
    if (savedKey() === key) held = readToken() ?? "";
    return held;
  };

  /** The server also refuses a socket that merely outlived its token, so this first sees if the new one works. */
  async function recover() {
    const token = await getToken();
    if (await isAccepted(token)) return;
    if (!(await renew(token))) return goToProvider(readSignOn()!.provider);
    if (!(await isAccepted(await getToken()))) end("The server no longer admits you.");
  }

  function end(message?: string) {
    if (savedKey() !== key) return;
    signOut(message);
  }

  function onRefused() {
    if (!isSignOn || savedKey() !== key) return end(REVOKED);
    // A failure here means that something cannot be reached. The next refusal tries again.
    recovery ??= recover()
      .catch(() => {})
      .finally(() => (recovery = undefined));
  }

  return { owner: ownerOf(key), getToken, onRefused, signOut: () => end() };
}

export type SignIn = ReturnType<typeof signInOf>;
