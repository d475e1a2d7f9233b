import { useQuery } from "@apollo/client/react";
import { useState } from "react";
import { useStore } from "zustand";
import { FileUseDocument } from "../generated/graphql";
import { PushSwitch } from "../installing/PushSwitch";
import { useChoices } from "../shell/choices";
import { desktopPermission } from "../shell/notifications";
import { MODIFIER, SHORTCUTS } from "../shell/shortcuts";
import { useSession } from "../state/context";
import { formatBytes } from "../ui/format";
import { applyTheme, savedTheme } from "../ui/theme";

const PERMISSIONS = { granted: "On", denied: "Blocked in the browser's settings" };

export function General() {
  const session = useSession();
  const name = useStore(session.inbox.store, ({ viewer }) => viewer?.name);
  const { isAdmin } = useChoices();
  const [permission, setPermission] = useState(desktopPermission);
  const files = useQuery(FileUseDocument, { fetchPolicy: "cache-and-network" }).data?.viewer;
  return (
    <>
      <ul className="entries">
        <li>
          <span className="grow signed-in">
            Signed in as <strong>{name}</strong>
          </span>
          <button className="button" onClick={() => session.layout.setState({ settingsPage: "Tokens" })}>
            Account
          </button>
          {isAdmin && (
            <button className="button" onClick={() => session.layout.setState({ settingsPage: "Users" })}>
              Administration
            </button>
          )}
          <button className="button" onClick={() => session.signOut()}>
            Sign out
          </button>
        </li>
        <li>
          <label className="grow" htmlFor="theme">
            Theme
          </label>
          <select id="theme" defaultValue={savedTheme()} onChange={(event) => applyTheme(event.target.value)}>
            <option value="system">System</option>
            <option value="light">Light</option>
            <option value="dark">Dark</option>
          </select>
        </li>
        {permission && (
          <li>
            <span className="grow">Desktop notifications</span>
            {permission === "default" ? (
              <button className="button" onClick={() => Notification.requestPermission().then(setPermission)}>
                Turn on
              </button>
            ) : (
              <small>{PERMISSIONS[permission]}</small>
            )}
          </li>
        )}
        <PushSwitch />
        {files && (
          <li>
            <div className="two-lines">
              <span>Files</span>
              <p>Deleting a conversation frees the room of its files.</p>
            </div>
            <small>
              {formatBytes(files.fileBytes)} of {formatBytes(files.fileQuotaBytes)}
            </small>
          </li>
        )}
      </ul>
      <h3>Keyboard</h3>
      <dl className="shortcuts">
        {SHORTCUTS.map(({ keys, does }) => (
          <div key={keys}>
            <dt>{does}</dt>
            <dd>
              <kbd>
                {MODIFIER}+{keys}
              </kbd>
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}
