import { skipToken, useQuery } from "@apollo/client/react";
import type { Draft } from "antiphon-client";
import { type KeyboardEvent, type RefObject, useState } from "react";
import { flushSync } from "react-dom";
import { SearchRunsDocument } from "../generated/graphql";

export type Mentions = ReturnType<typeof useMentions>;

/** The @ picker. A mention becomes a tag and leaves the text, in which an @ means nothing. */
export function useMentions(
  box: RefObject<HTMLTextAreaElement | null>,
  draft: Draft,
  projectId: string | null,
) {
  const [mention, setMention] = useState<{ at: number; query: string } | null>(null);
  const [index, setIndex] = useState(0);
  const { data, previousData, error } = useQuery(
    SearchRunsDocument,
    mention && projectId
      ? { variables: { projectId, query: mention.query }, fetchPolicy: "no-cache" }
      : skipToken,
  );
  const found = (data ?? previousData)?.searchRuns;
  const runs = (mention && projectId && !error && found) || [];
  const active = runs[Math.min(index, runs.length - 1)];
  const close = () => setMention(null);
  // A run's name can have spaces. Once the words match none, the user has gone on with their sentence.
  if (mention?.query.includes(" ") && (!projectId || error || data?.searchRuns?.length === 0)) close();

  function follow(at: number) {
    const { value, selectionStart } = box.current!;
    const query = /^@(?!\s)(.*)$/.exec(value.slice(at, selectionStart))?.[1];
    if (query === mention?.query) return;
    setMention(query === undefined ? null : { at, query });
    setIndex(0);
  }

  function replace(start: number, end: number, text: string) {
    const { value } = box.current!;
    flushSync(() => draft.edit({ text: value.slice(0, start) + text + value.slice(end) }));
    box.current!.focus();
    box.current!.setSelectionRange(start + text.length, start + text.length);
  }

  function choose({ id, name }: { id: string; name: string }) {
    if (mention) replace(mention.at, mention.at + 1 + mention.query.length, "");
    draft.addTag({ key: id, kind: "RunAttachment", label: name, runId: id, input: { runId: id } });
    close();
  }

  return {
    isOpen: mention !== null,
    hasProject: projectId !== null,
    isLoading: !data && !error,
    runs,
    active,
    error,
    choose,
    close,
    /** Only a typed @ opens it, and not within a word, as in an email address. */
    onInput: ({ inputType, data: typed }: InputEvent) => {
      const { value, selectionStart } = box.current!;
      const isTyped = ["insertText", "insertCompositionText"].includes(inputType) && typed === "@";
      if (isTyped && !/[\w.@]/.test(value.charAt(selectionStart - 2))) follow(selectionStart - 1);
      else if (mention) follow(mention.at);
    },
    onCaretMove: () => mention && follow(mention.at),
    start: () => {
      const at = box.current!.selectionStart;
      replace(at, at, "@");
      follow(at);
    },
    takesKey: (event: KeyboardEvent): boolean => {
      if (!mention) return false;
      const step = { ArrowDown: 1, ArrowUp: runs.length - 1 }[event.key];
      const isChoosing = ["Enter", "Tab"].includes(event.key) && !event.shiftKey;
      if (event.key === "Escape") close();
      else if (active && step !== undefined) setIndex((runs.indexOf(active) + step) % runs.length);
      else if (isChoosing && active && data) choose(active);
      // While the list is for an earlier query, Enter neither picks from it nor sends.
      else if (!isChoosing || !projectId || data || error) return false;
      event.preventDefault();
      return true;
    },
  };
}
