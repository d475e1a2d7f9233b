import { type ConversationFragment, isEmpty } from "antiphon-client";
import { useClient, useDraft } from "antiphon-client/react";
import { useState } from "react";
import { Text, View } from "react-native";
import { Button, Field, Problem, styles, useAction } from "../ui";

export function Composer({ id, turn }: { id: string | null; turn?: ConversationFragment["latestTurn"] }) {
  const client = useClient();
  const { text, tags, rival, error, draft } = useDraft(id);
  const { run, problem } = useAction();
  const [refusal, setRefusal] = useState<string>();
  const isBusy = turn?.status === "RUNNING" || turn?.status === "AWAITING_INPUT";
  const act = (name: "stopTurn" | "retryTurn") => run(() => client.mutate(name, { turnId: turn!.id }));

  /** With no connection the message waits in the outbox, so the next one need not wait for it. */
  function send() {
    setRefusal(undefined);
    draft.send().then(
      ({ userErrors }) => setRefusal(userErrors[0]?.message),
      (thrown: Error) => setRefusal(thrown.message),
    );
  }

  return (
    <>
      <Problem text={problem ?? refusal ?? error?.message ?? turn?.error} />
      {turn?.status === "FAILED" && <Button label="Retry" onPress={() => act("retryTurn")} />}
      {rival !== null && (
        <View style={styles.card}>
          <Text numberOfLines={3}>Another device wrote: {rival}</Text>
          <Button label="Use that" onPress={() => draft.settle(rival)} />
          <Button label="Keep mine" onPress={() => draft.settle(text)} />
        </View>
      )}
      {tags.length > 0 && <Text style={styles.faint}>{tags.map(({ label }) => label).join(", ")}</Text>}
      <View style={styles.row}>
        <Field
          label="Message"
          multiline
          style={styles.grow}
          value={text}
          onChangeText={(typed) => draft.edit({ text: typed })}
        />
        {isBusy && <Button label="Stop" onPress={() => act("stopTurn")} />}
        <Button label={isBusy ? "Queue" : "Send"} disabled={isEmpty({ text, tags })} onPress={send} />
      </View>
    </>
  );
}
