import type { Draft } from "antiphon-client";
import { useStore } from "zustand";

export function RivalDraft({ draft }: { draft: Draft }) {
  const rival = useStore(draft.store, (state) => state.rival);
  if (rival === null) return null;
  const mine = () => draft.store.getState().text;
  return (
    <div className="rival" role="alert">
      <p className="clipped">
        <strong>Another device changed this draft:</strong> {rival}
      </p>
      <div className="buttons">
        <button className="button" onClick={() => draft.settle(mine())}>
          Keep mine
        </button>
        <button className="button" onClick={() => draft.settle(rival)}>
          Use theirs
        </button>
        <button className="button" onClick={() => draft.settle(`${rival}\n\n${mine()}`)}>
          Keep both
        </button>
      </div>
    </div>
  );
}
