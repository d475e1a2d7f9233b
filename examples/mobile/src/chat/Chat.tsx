import type { ConversationFragment } from "antiphon-client";
import { useClient, useConversation, useIsConnected } from "antiphon-client/react";
import { useEffect } from "react";
import { BackHandler, FlatList, Platform, Text, View } from "react-native";
import { Connection } from "../Connection";
import { Button, Problem, styles } from "../ui";
import { Composer } from "./Composer";
import { Item } from "./Item";
import { Queue } from "./Queue";

/** With no id, it is a new chat. */
export function Chat(props: { id: string | null; onOpen: (id: string) => void; onBack: () => void }) {
  const { id, onOpen, onBack } = props;
  const client = useClient();
  const { conversation, itemIds, outgoing, error, loadOlder } = useConversation(id);
  useMarkRead(conversation);
  useBackButton(onBack);

  useEffect(() => {
    if (id) return;
    return client.started.subscribe((started) => {
      client.draft(started).putBack(client.draft(null).take()); // The user may have typed on.
      onOpen(started);
    });
  }, [client, id, onOpen]);

  return (
    <>
      <View style={[styles.section, styles.row]}>
        <Button label="Back" onPress={onBack} />
        <Text role="heading" numberOfLines={1} style={[styles.title, styles.grow]}>
          {id ? conversation?.title : "New chat"}
        </Text>
        {id && <Connection />}
      </View>
      {/* An inverted list stays at its end while a reply grows. */}
      <FlatList
        inverted
        testID="transcript"
        data={[...itemIds].reverse()}
        keyExtractor={(itemId) => itemId}
        keyboardShouldPersistTaps="handled"
        contentContainerStyle={styles.section}
        renderItem={({ item }) => <Item conversationId={id} itemId={item} />}
        onEndReached={() => loadOlder().catch(() => {})} // The next scroll tries again.
      />
      <View style={styles.section}>
        {outgoing.map(({ clientKey, input }) => (
          <Text key={clientKey} numberOfLines={1} style={styles.faint}>
            Sending: {input.text}
          </Text>
        ))}
        <Problem text={error?.message} />
        {conversation && <Queue conversation={conversation} />}
        {error?.code !== "NOT_FOUND" && <Composer id={id} turn={conversation?.latestTurn} />}
      </View>
    </>
  );
}

/** The server sends no push for what has been read. In the background nothing is connected, so nothing is. */
function useMarkRead(conversation: ConversationFragment | null) {
  const client = useClient();
  const isConnected = useIsConnected();
  useEffect(() => {
    if (!isConnected || !conversation?.isUnread) return;
    const input = { conversationId: conversation.id, upToSequence: conversation.sequence };
    client.mutate("markConversationRead", input).catch(() => {}); // The next connection tries again.
  }, [client, conversation, isConnected]);
}

function useBackButton(onBack: () => void) {
  useEffect(() => {
    if (Platform.OS !== "android") return;
    const listening = BackHandler.addEventListener("hardwareBackPress", () => {
      onBack();
      return true;
    });
    return () => listening.remove();
  }, [onBack]);
}
