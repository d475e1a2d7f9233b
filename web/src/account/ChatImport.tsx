import { useRef } from "react";
import { useStore } from "zustand";
import { useSession } from "../state/context";
import { CHATS } from "../state/importer";
import { ImportStatus } from "../workspace/importing/ImportStatus";

export function ChatImport() {
  const { importer } = useSession();
  const isBusy = useStore(importer.store, () => importer.isBusy(CHATS));
  const input = useRef<HTMLInputElement>(null);
  return (
    <li>
      <div className="two-lines">
        <span>Import conversations</span>
        <p>
          From ChatGPT's export (the zip, or its conversations.json), or one of Antiphon's in JSON. Importing
          twice doubles nothing.
        </p>
      </div>
      <button className="button" aria-disabled={isBusy} onClick={() => isBusy || input.current!.click()}>
        Choose a file
      </button>
      <input
        ref={input}
        type="file"
        accept=".zip,.json"
        hidden
        onChange={({ target }) => {
          const [file] = target.files ?? [];
          if (file) void importer.startChats(file);
          target.value = "";
        }}
      />
      <ImportStatus subject={CHATS} />
    </li>
  );
}
