import { useEffect, useState } from "react";
import { KeyboardAvoidingView, StatusBar } from "react-native";
import { SafeAreaProvider, SafeAreaView } from "react-native-safe-area-context";
import { type Account, loadAccount, saveAccount } from "./account/account";
import { SignIn } from "./account/SignIn";
import { Session } from "./Session";
import { styles } from "./ui";

export function App() {
  const [account, setAccount] = useState<Account | null>();
  const [reason, setReason] = useState<string>();
  useEffect(() => void loadAccount().then(setAccount, () => setAccount(null)), []);

  async function change(next: Account | null, why?: string) {
    await saveAccount(next);
    setAccount(next);
    setReason(why);
  }

  return (
    <SafeAreaProvider>
      <StatusBar barStyle="dark-content" />
      <KeyboardAvoidingView behavior="padding" style={styles.grow}>
        <SafeAreaView style={styles.screen}>
          {account && <Session account={account} onEnd={(why) => change(null, why)} />}
          {account === null && <SignIn reason={reason} onSignIn={change} />}
        </SafeAreaView>
      </KeyboardAvoidingView>
    </SafeAreaProvider>
  );
}
