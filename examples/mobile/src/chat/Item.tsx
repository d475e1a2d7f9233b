import { useItem } from "antiphon-client/react";
import { memo } from "react";
import { Text, View } from "react-native";
import { styles } from "../ui";
import { Approval, NetworkRequest, Question } from "./Requests";

/** It reads its own item, so a streamed token renders nothing else. */
export const Item = memo(function Item(props: { conversationId: string | null; itemId: string }) {
  const item = useItem(props.conversationId, props.itemId);
  switch (item?.__typename) {
    case "UserMessage":
      return (
        <View style={styles.bubble}>
          <Text selectable style={styles.text}>
            {[item.text, ...item.attachments.map(({ label }) => `[${label}]`)].join(" ")}
          </Text>
        </View>
      );
    case "AgentMessage":
      return (
        <Text selectable style={styles.text}>
          {item.text}
        </Text>
      );
    case "Reasoning":
    case "Notice":
      return <Text style={styles.faint}>{item.text}</Text>;
    case "ToolCall":
      return <Text style={styles.faint}>Tool: {item.name}</Text>;
    case "Chart":
      return <Text style={styles.faint}>Chart: {item.title}</Text>;
    case "FileItem":
      return <Text style={styles.faint}>File: {item.name}</Text>;
    case "NetworkRequest":
      return <NetworkRequest request={item} />;
    case "Question":
      return <Question question={item} />;
    case "Approval":
      return <Approval approval={item} />;
    default:
      return null; // A later server may have types that this app does not know.
  }
});
