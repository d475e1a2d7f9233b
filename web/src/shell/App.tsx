import "./shell.css";
import { ApolloProvider } from "@apollo/client/react";
import { useEffect, useState } from "react";
import { useStore } from "zustand";
import { identity, signInOf } from "../signin/identity";
import { SignIn } from "../signin/SignIn";
import { SessionContext } from "../state/context";
import { Session } from "../state/session";
import { restorePanes } from "./place";
import { Shell } from "./Shell";

export function App() {
  const key = useStore(identity, (state) => state.key);
  if (key === undefined) return null;
  return key ? <SignedIn key={key} signInKey={key} /> : <SignIn />;
}

function SignedIn({ signInKey }: { signInKey: string }) {
  const [session] = useState(() => {
    const session = new Session(signInOf(signInKey));
    restorePanes(session);
    return session;
  });
  const problem = useStore(identity, (state) => state.problem);
  useEffect(() => {
    if (!problem) return;
    session.toasts.show({ title: problem.message, isError: true });
    identity.setState({ problem: undefined });
  }, [session, problem]);

  return (
    <SessionContext value={session}>
      <ApolloProvider client={session.api.apollo}>
        <Shell />
      </ApolloProvider>
    </SessionContext>
  );
}
