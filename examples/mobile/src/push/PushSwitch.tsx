import { useClient } from "antiphon-client/react";
import { useEffect, useState } from "react";
import { Switch, Text, View } from "react-native";
import { Problem, styles, useAction } from "../ui";
import { canPush, isPushOn, turnOffPush, turnOnPush } from "./push";

export function PushSwitch() {
  const client = useClient();
  const { run, isBusy, problem } = useAction();
  const [isOn, setIsOn] = useState(false);
  useEffect(() => void isPushOn().then(setIsOn), [isBusy]);
  if (!canPush) return <Text style={styles.faint}>Push needs a build of this app on a phone.</Text>;
  return (
    <>
      <View style={styles.row}>
        <Text style={[styles.text, styles.grow]}>Push notifications</Text>
        <Switch
          aria-label="Push notifications"
          value={isOn}
          onValueChange={(isWanted) => run(() => (isWanted ? turnOnPush : turnOffPush)(client))}
        />
      </View>
      <Problem text={problem} />
    </>
  );
}
