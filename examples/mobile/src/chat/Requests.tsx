/** What an agent can wait for. */
import type { ItemOf } from "antiphon-client";
import { useClient } from "antiphon-client/react";
import { useState } from "react";
import { Switch, Text, View } from "react-native";
import { Button, Field, Problem, styles, useAction } from "../ui";

export function NetworkRequest({ request }: { request: ItemOf<"NetworkRequest"> }) {
  const client = useClient();
  const { run, problem } = useAction();
  const [domains, setDomains] = useState(request.domains);
  const requestId = request.id;
  if (request.networkDecision !== "PENDING")
    return <Text style={styles.faint}>Network access: {request.grantedDomains.join(", ") || "none"}</Text>;
  return (
    <View style={styles.card}>
      <Text style={styles.title}>Allow network access?</Text>
      <Text style={styles.text}>{request.reason}</Text>
      {request.domains.map((domain) => (
        <View key={domain} style={styles.row}>
          <Text style={[styles.text, styles.grow]}>{domain}</Text>
          <Switch
            aria-label={domain}
            value={domains.includes(domain)}
            onValueChange={(isOn) =>
              setDomains(isOn ? [...domains, domain] : domains.filter((each) => each !== domain))
            }
          />
        </View>
      ))}
      <Text style={styles.faint}>The agent's code can send anything to what you grant.</Text>
      <View style={styles.wrap}>
        <Button
          label="Grant"
          disabled={!domains.length}
          onPress={() => run(() => client.mutate("grantNetworkAccess", { requestId, domains }))}
        />
        <Button label="Deny" onPress={() => run(() => client.mutate("denyNetworkAccess", { requestId }))} />
      </View>
      <Problem text={problem} />
    </View>
  );
}

export function Question({ question }: { question: ItemOf<"Question"> }) {
  const client = useClient();
  const { run, problem } = useAction();
  const [text, setText] = useState("");
  const say = (answer: string) =>
    run(() => client.mutate("answerQuestion", { questionId: question.id, answer }));
  return (
    <View style={styles.card}>
      <Text style={styles.text}>{question.prompt}</Text>
      {question.state === "PENDING" ? (
        <>
          {question.options.map((option) => (
            <Button key={option} label={option} onPress={() => say(option)} />
          ))}
          <Field
            label="Your own answer"
            value={text}
            onChangeText={setText}
            onSubmitEditing={() => say(text)}
          />
          <Problem text={problem} />
        </>
      ) : (
        <Text style={styles.faint}>Answer: {question.answer ?? "none"}</Text>
      )}
    </View>
  );
}

export function Approval({ approval }: { approval: ItemOf<"Approval"> }) {
  const client = useClient();
  const { run, problem } = useAction();
  const input = { approvalId: approval.id };
  return (
    <View style={styles.card}>
      <Text style={styles.text}>{approval.prompt}</Text>
      <Text style={styles.faint}>{JSON.stringify(approval.toolCall.arguments)}</Text>
      {approval.approvalDecision === "PENDING" ? (
        <View style={styles.wrap}>
          <Button label="Approve" onPress={() => run(() => client.mutate("approveToolCall", input))} />
          <Button label="Reject" onPress={() => run(() => client.mutate("rejectToolCall", input))} />
        </View>
      ) : (
        <Text style={styles.faint}>Decision: {approval.approvalDecision.toLowerCase()}</Text>
      )}
      <Problem text={problem} />
    </View>
  );
}
