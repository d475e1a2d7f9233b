import { ChatImport } from "./ChatImport";

export function Data() {
  return (
    <ul className="entries">
      <ChatImport />
    </ul>
  );
}
