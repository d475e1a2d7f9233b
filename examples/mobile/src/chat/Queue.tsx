import type { ConversationFragment } from "antiphon-client";
import { useClient } from "antiphon-client/react";
import { useState } from "react";
import { Pressable, ScrollView, Text, View } from "react-native";
import { Button, Problem, styles, useAction } from "../ui";

/** A tap on a message shows all of its text, and its actions. */
export function Queue({ conversation }: { conversation: ConversationFragment }) {
  const client = useClient();
  const { run, problem } = useAction();
  const [openId, open] = useState<string | null>(null);
  const { id: conversationId, queue, status, isQueuePaused } = conversation;
  if (!queue.length && !isQueuePaused) return null;
  const isHeld = isQueuePaused || status === "HELD";

  function actionsOf(queuedMessageId: string, position: number, isSteering: boolean) {
    const input = { queuedMessageId };
    const canSteer = status === "RUNNING" && !isSteering;
    return Object.entries({
      "Run now": () => client.mutate("promoteQueuedMessage", input),
      Steer: canSteer && (() => client.mutate("steerQueuedMessage", input)),
      Up: position > 0 && (() => client.mutate("moveQueuedMessage", { ...input, position: position - 1 })),
      Edit: () => client.mutate("editQueuedMessage", input),
      Delete: () => client.mutate("deleteQueuedMessage", input),
    }).map(([label, action]) => action && <Button key={label} label={label} onPress={() => run(action)} />);
  }

  return (
    <View testID="queue" style={styles.card}>
      <View style={styles.row}>
        <Text style={[styles.faint, styles.grow]}>
          {queue.length} queued{isHeld && ", paused"}
        </Text>
        <Button
          label={isHeld ? "Resume" : "Pause"}
          onPress={() => run(() => client.mutate(isHeld ? "resumeQueue" : "pauseQueue", { conversationId }))}
        />
      </View>
      <ScrollView style={{ maxHeight: 200 }} keyboardShouldPersistTaps="handled">
        {queue.map(({ id, text, isSteering }, position) => (
          <View key={id}>
            <Pressable
              role="button"
              testID="queued"
              aria-expanded={id === openId}
              style={styles.button}
              onPress={() => open(id === openId ? null : id)}
            >
              <Text numberOfLines={id === openId ? undefined : 1} style={styles.text}>
                {isSteering ? `Steering: ${text}` : text}
              </Text>
            </Pressable>
            {id === openId && <View style={styles.wrap}>{actionsOf(id, position, isSteering)}</View>}
          </View>
        ))}
      </ScrollView>
      <Problem text={problem} />
    </View>
  );
}
