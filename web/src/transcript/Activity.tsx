import { useConversation, useThreadState } from "../state/context";

const WORDS = {
  RUNNING: "The agent is working.",
  AWAITING_INPUT: "The agent is waiting for you.",
  COMPLETED: "The agent has replied.",
  STOPPED: "The reply was stopped.",
  FAILED: "The reply failed.",
};

/** Shows that the agent is at work, and tells a screen reader, which would drown in streaming text. */
export function Activity() {
  const status = useConversation()?.latestTurn?.status;
  const isLoading = useThreadState(({ isLoaded, conversation }) => !isLoaded && !conversation);
  return (
    <div className="activity" role="status">
      {(status === "RUNNING" || isLoading) && <span className="pulse" />}
      <span className="visually-hidden">{status && WORDS[status]}</span>
    </div>
  );
}
