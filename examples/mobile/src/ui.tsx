import type { UserError } from "antiphon-client";
import { useRef, useState } from "react";
import { Pressable, StyleSheet, Text, TextInput, type TextInputProps } from "react-native";

export const styles = StyleSheet.create({
  screen: { flex: 1, backgroundColor: "#fff" },
  grow: { flex: 1 },
  section: { gap: 8, padding: 12 },
  row: { flexDirection: "row", alignItems: "center", gap: 8 },
  wrap: { flexDirection: "row", flexWrap: "wrap", gap: 6 },
  card: { gap: 8, padding: 10, borderRadius: 12, borderWidth: 1, borderColor: "#d6d6de" },
  bubble: {
    alignSelf: "flex-end",
    maxWidth: "85%",
    padding: 10,
    borderRadius: 14,
    backgroundColor: "#eceeff",
  },
  title: { fontSize: 18, fontWeight: "600" },
  text: { fontSize: 16, lineHeight: 22 },
  faint: { color: "#62626e" },
  problem: { color: "#b3261e" },
  field: { minHeight: 44, maxHeight: 120, padding: 10, fontSize: 16 },
  button: { minHeight: 44, justifyContent: "center", paddingHorizontal: 10, borderRadius: 10 },
  buttonText: { color: "#474ccd", fontWeight: "600", textAlign: "center" },
});

export function Button(props: { label: string; disabled?: boolean; onPress: () => void }) {
  const { label, disabled, onPress } = props;
  const look = { backgroundColor: "#f1f1f6", opacity: disabled ? 0.5 : 1 };
  return (
    <Pressable role="button" disabled={disabled} onPress={onPress} style={[styles.button, look]}>
      <Text style={styles.buttonText}>{label}</Text>
    </Pressable>
  );
}

export function Field({ label, style, ...rest }: TextInputProps & { label: string }) {
  return (
    <TextInput
      aria-label={label}
      placeholder={label}
      placeholderTextColor={styles.faint.color}
      style={[styles.card, styles.field, style]}
      {...rest}
    />
  );
}

export function Problem({ text }: { text?: string | null }) {
  if (!text) return null;
  return (
    <Text role="alert" style={styles.problem}>
      {text}
    </Text>
  );
}

/** Runs one action at a time, so that a double tap acts once. `problem` is why the last one failed. */
export function useAction() {
  const [state, setState] = useState<{ isBusy: boolean; problem?: string }>({ isBusy: false });
  const isRunning = useRef(false);
  async function run(action: () => Promise<{ userErrors: UserError[] } | void>) {
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    const problem = await action().then(
      (payload) => payload?.userErrors[0]?.message,
      (error: Error) => error.message,
    );
    isRunning.current = false;
    setState({ isBusy: false, problem });
  }
  return { ...state, run };
}
