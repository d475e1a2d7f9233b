import { useState } from "react";
import { SignIn } from "../signin/SignIn";
import { SessionContext } from "../state/context";
import { Session } from "../state/session";
import { SharePage } from "./SharePage";

const NOBODY = { owner: "guest", getToken: () => Promise.resolve(""), onRefused() {}, signOut() {} };

/** A share, for a reader who is not signed in. Its session has no token, and is never opened. */
export function Guest({ shareId }: { shareId: string }) {
  const [session] = useState(() => new Session(NOBODY));
  const [isSigningIn, setSigningIn] = useState(false);
  if (isSigningIn) return <SignIn />;
  return (
    <SessionContext value={session}>
      <SharePage key={shareId} id={shareId} onSignIn={() => setSigningIn(true)} />
    </SessionContext>
  );
}
