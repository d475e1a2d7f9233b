import { useState } from "react";
import { Text, View } from "react-native";
import { Button, Field, Problem, styles, useAction } from "../ui";
import { type Account, checkAccount } from "./account";

export function SignIn(props: { reason?: string; onSignIn: (account: Account) => Promise<void> }) {
  const [server, setServer] = useState("");
  const [token, setToken] = useState("");
  const { run, isBusy, problem } = useAction();
  const plain = { autoCapitalize: "none", autoCorrect: false } as const;
  return (
    <View style={styles.section}>
      <Text role="heading" style={styles.title}>
        Sign in to Antiphon
      </Text>
      <Field label="Server" inputMode="url" value={server} onChangeText={setServer} {...plain} />
      <Field label="Token" secureTextEntry value={token} onChangeText={setToken} {...plain} />
      <Problem text={problem ?? props.reason} />
      <Button
        label="Sign in"
        disabled={isBusy || !server.trim() || !token.trim()}
        onPress={() => run(() => checkAccount(server, token).then(props.onSignIn))}
      />
    </View>
  );
}
