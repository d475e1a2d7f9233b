import "./shell.css";
import { ApolloProvider } from "@apollo/client/react";
import { useEffect, useMemo, useState } from "react";
import { readToken, saveToken } from "../api/token";
import { SessionContext } from "../state/context";
import { Session } from "../state/session";
import { forgetKept } from "../ui/kept";
import { restorePanes } from "./place";
import { Shell } from "./Shell";
import { SignIn } from "./SignIn";

export function App() {
  const [token, setToken] = useState(readToken);
  const [reason, setReason] = useState<string>();

  // A sign-in link can be opened in this tab, and another tab can sign in or out.
  useEffect(() => {
    const listening = new AbortController();
    for (const event of ["hashchange", "storage"])
      addEventListener(event, () => setToken(readToken()), listening);
    return () => listening.abort();
  }, []);

  const session = useMemo(() => {
    if (!token) return null;
    const session = new Session(token, (why) => {
      if (readToken() !== token) return;
      saveToken(null);
      forgetKept();
      setToken(null);
      setReason(why);
    });
    restorePanes(session);
    return session;
  }, [token]);

  if (!session) {
    const signIn = (given: string) => {
      saveToken(given);
      setToken(given);
    };
    return <SignIn reason={reason} onSignIn={signIn} />;
  }
  return (
    <SessionContext key={token} value={session}>
      <ApolloProvider client={session.api.apollo}>
        <Shell />
      </ApolloProvider>
    </SessionContext>
  );
}
