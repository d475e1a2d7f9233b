import "./sharing.css";
import { newKey } from "antiphon-client";
import { Link2Off } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import { navigate } from "wouter/use-browser-location";
import { refusalOf } from "../api/errors";
import { SharedItemsDocument, type SharedItemsQuery } from "../generated/graphql";
import { chatPath, ROOT } from "../shell/paths";
import { Toasts } from "../shell/Toasts";
import { ReadOnlyContext, ThreadContext, useSession } from "../state/context";
import { Item } from "../transcript/Item";
import { Action } from "../ui/Action";
import { Empty } from "../ui/Empty";
import { Problem } from "../ui/Form";
import { formatTime } from "../ui/format";
import { More } from "../ui/More";
import { useReading } from "../workspace/useReading";

type Share = NonNullable<SharedItemsQuery["share"]>;

/** A shared conversation, to read. `onSignIn` is given while the reader is not signed in. */
export function SharePage({ id, onSignIn }: { id: string; onSignIn?: () => void }) {
  const session = useSession();
  const { share, error, loadMore } = useShare(id);
  const [clientKey] = useState(newKey);
  const isAbsent = share === null || refusalOf(error)?.code === "UNAUTHENTICATED";
  useEffect(() => void (document.title = share ? `${share.title} · Antiphon` : "Antiphon"), [share]);

  async function goOn() {
    const payload = await session.attempt("continueShare", { shareId: id, clientKey });
    if (payload?.conversation) navigate(chatPath(payload.conversation.id));
  }

  return (
    <main className="shared">
      <header className="bar">
        <h1 className="grow clipped">{share?.title ?? "Shared conversation"}</h1>
        {onSignIn ? (
          <button className="button primary" onClick={onSignIn}>
            {share ? "Sign in to continue it" : "Sign in"}
          </button>
        ) : (
          <>
            <Link className="button quiet" href={ROOT}>
              Your chats
            </Link>
            {share && (
              <Action
                className="button primary"
                title="Copies it into a conversation of your own"
                onClick={goOn}
              >
                Continue it
              </Action>
            )}
          </>
        )}
      </header>
      {isAbsent ? (
        <Empty icon={Link2Off}>
          {onSignIn
            ? "Sign in to read this conversation. Its link may also have been revoked."
            : "This link was revoked, or is for other readers."}
        </Empty>
      ) : !share ? (
        <Problem error={error} />
      ) : (
        <div className="transcript">
          <div className="scroller" role="log" aria-label="Transcript" aria-live="off" tabIndex={0}>
            <div className="column">
              <p className="notice">
                Someone shared this conversation as it was on {formatTime(share.capturedAt)}.
              </p>
              <ThreadContext value={session.client.thread(null)}>
                <ReadOnlyContext value>
                  {share.items.nodes.map((item) => (
                    <Item key={item.id} item={item} />
                  ))}
                </ReadOnlyContext>
              </ThreadContext>
              {share.items.pageInfo.hasNextPage && (
                <More cursor={share.items.pageInfo.endCursor} load={loadMore} />
              )}
            </div>
          </div>
        </div>
      )}
      <Toasts />
    </main>
  );
}

/** The share is undefined until it is known, and null if it cannot be read. */
function useShare(id: string) {
  const { api } = useSession();
  const read = async (after?: string | null) => (await api.query(SharedItemsDocument, { id, after })).share;
  const { value: first, error } = useReading([id], () => read());
  const [extended, setExtended] = useState<Share | null>();
  const share = extended === undefined ? first : extended;

  async function loadMore() {
    if (!share) return;
    const page = await read(share.items.pageInfo.endCursor);
    setExtended(
      page && { ...page, items: { ...page.items, nodes: [...share.items.nodes, ...page.items.nodes] } },
    );
  }
  return { share, error, loadMore };
}
