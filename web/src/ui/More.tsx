import { useEffect, useEffectEvent, useRef, useState } from "react";
import { Problem } from "./Form";

interface Props {
  /** Where the loaded part ends. Each new value can load one more page. */
  cursor: string | null | undefined;
  load: () => Promise<unknown>;
  label?: string;
}

/** Stands at the end of a list, and loads the next page as it nears the screen. */
export function More({ cursor, load, label = "Load more" }: Props) {
  const button = useRef<HTMLButtonElement>(null);
  const [error, setError] = useState<unknown>();
  const run = () => load().then(() => setError(undefined), setError);
  const onNear = useEffectEvent(run);

  useEffect(() => {
    const observer = new IntersectionObserver(
      (entries) => {
        if (!entries.at(-1)?.isIntersecting) return;
        observer.disconnect();
        void onNear();
      },
      { root: button.current!.closest(".scroller, .tab-panel"), rootMargin: "600px" },
    );
    observer.observe(button.current!);
    return () => observer.disconnect();
  }, [cursor]);

  return (
    <div className="more">
      <Problem error={error} />
      <button ref={button} className="button quiet" onClick={run}>
        {label}
      </button>
    </div>
  );
}

interface NextPageProps {
  of: { pageInfo: { hasNextPage: boolean; endCursor: string | null } } | null | undefined;
  fetchMore: (options: { variables: { after: string | null } }) => Promise<unknown>;
}

/** `More`, for a list whose pages Apollo's cache joins. */
export function NextPage({ of: connection, fetchMore }: NextPageProps) {
  if (!connection?.pageInfo.hasNextPage) return null;
  const after = connection.pageInfo.endCursor;
  return <More cursor={after} load={() => fetchMore({ variables: { after } })} />;
}
