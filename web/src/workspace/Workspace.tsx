import "./workspace.css";
import { FolderKanban, PanelRightClose } from "lucide-react";
import { useState } from "react";
import { ProjectSelect } from "../shell/choices";
import { toggleWorkspace } from "../shell/shortcuts";
import { useConversation, useProjectId, useSession, useThread } from "../state/context";
import type { WorkspaceTab } from "../state/layout";
import { Empty } from "../ui/Empty";
import { IconButton } from "../ui/IconButton";
import { Tabs } from "../ui/Tabs";
import { Evaluations } from "./Evaluations";
import { Files } from "./Files";
import { Network } from "./Network";
import { Panels } from "./Panels";
import type { Ticks } from "./useRuns";
import { Runs } from "./Runs";
import { Traces } from "./Traces";

const TABS = ["Runs", "Panels", "Traces", "Evaluations", "Files", "Network"] as const;

export function Workspace({ tab }: { tab: WorkspaceTab }) {
  const session = useSession();
  const { id } = useThread();
  const project = useConversation()?.project;
  const projectId = useProjectId();
  const [ticks, setTicks] = useState<Ticks>({});

  function content() {
    if (tab === "Files") return <Files key={id} />;
    if (tab === "Network") return <Network key={id} />;
    if (!projectId)
      return <Empty icon={FolderKanban}>Choose a project to see its {tab.toLowerCase()}.</Empty>;
    if (tab === "Runs") return <Runs projectId={projectId} ticks={ticks} onTick={setTicks} />;
    if (tab === "Panels") return <Panels key={projectId} projectId={projectId} ticks={ticks} />;
    return tab === "Traces" ? <Traces projectId={projectId} /> : <Evaluations projectId={projectId} />;
  }

  return (
    <aside
      className="workspace"
      aria-label="Workspace"
      onKeyDown={(event) => event.key === "Escape" && toggleWorkspace(session)}
    >
      <header className="bar">
        <div className="grow">
          {project ? (
            <h2 className="clipped">{project.name}</h2>
          ) : (
            <ProjectSelect
              aria-label="Workspace project"
              none="No project"
              value={projectId ?? ""}
              onChange={(event) => session.layout.setState({ projectId: event.target.value || null })}
            />
          )}
        </div>
        <IconButton
          id="close-workspace"
          icon={PanelRightClose}
          label="Hide workspace"
          onClick={() => toggleWorkspace(session)}
        />
      </header>
      <Tabs
        label="Workspace"
        tabs={TABS}
        current={tab}
        onChange={(workspaceTab) => session.layout.setState({ workspaceTab })}
      >
        {content()}
      </Tabs>
    </aside>
  );
}
