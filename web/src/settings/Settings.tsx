import "./settings.css";
import { Webhooks } from "../account/Webhooks";
import { useLayout, useSession } from "../state/context";
import type { SettingsPage } from "../state/layout";
import { Dialog } from "../ui/Dialog";
import { Tabs } from "../ui/Tabs";
import { Agents } from "./Agents";
import { Automations } from "./Automations";
import { General } from "./General";
import { Memories } from "./Memories";
import { Projects } from "./Projects";

const PAGES = { General, Agents, Projects, Memories, Automations, Webhooks };

export function Settings() {
  const { layout } = useSession();
  const current = useLayout((state) => state.settingsPage);
  if (!current) return null;
  const Page = PAGES[current];
  const show = (settingsPage: SettingsPage | null) => layout.setState({ settingsPage });
  return (
    <Dialog title="Settings" className="settings" onClose={() => show(null)}>
      <Tabs label="Settings" tabs={Object.keys(PAGES) as SettingsPage[]} current={current} onChange={show}>
        <Page />
      </Tabs>
    </Dialog>
  );
}
