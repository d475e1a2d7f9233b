import AsyncStorage from "@react-native-async-storage/async-storage";
import { type Client, createClient } from "antiphon-client";
import { AntiphonProvider } from "antiphon-client/react";
import { useEffect, useState } from "react";
import { AppState } from "react-native";
import type { Account } from "./account/account";
import { Chat } from "./chat/Chat";
import { Conversations } from "./Conversations";
import { onPushOpened, refreshPush, turnOffPush } from "./push/push";

const REVOKED = "The server no longer accepts that token.";

/** The app's two screens, for one signed-in user. */
export function Session({ account, onEnd }: { account: Account; onEnd: (why?: string) => Promise<void> }) {
  const [client] = useState(() => createClient({ ...account, storage: AsyncStorage }));
  /** Null is a new chat, and undefined the list. */
  const [openId, open] = useState<string | null>();

  useEffect(() => connectWhileOnScreen(client), [client]);
  useEffect(() => client.unauthenticated.subscribe(() => void onEnd(REVOKED)), [client, onEnd]);
  useEffect(() => void refreshPush(client).catch(() => {}), [client]); // The next start tries again.
  useEffect(() => onPushOpened(open), []);

  async function signOut() {
    await turnOffPush(client);
    await onEnd();
  }

  return (
    <AntiphonProvider client={client}>
      {openId === undefined ? (
        <Conversations onOpen={open} onSignOut={signOut} />
      ) : (
        <Chat key={openId} id={openId} onOpen={open} onBack={() => open(undefined)} />
      )}
    </AntiphonProvider>
  );
}

/** The server works on meanwhile. On return the client catches up, and sends whatever waits. */
function connectWhileOnScreen(client: Client) {
  const listening = AppState.addEventListener("change", (state) => {
    if (state === "active") client.resume();
    if (state === "background") client.pause();
  });
  client.resume();
  return () => {
    listening.remove();
    client.pause();
  };
}
