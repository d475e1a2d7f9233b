import { AgentSelect, ProjectSelect, useChoices } from "../shell/choices";
import icon from "../shell/icon.svg";
import { useLayout, useSession, useThread } from "../state/context";

export function Welcome() {
  const { layout } = useSession();
  const isNew = !useThread().id;
  const agentId = useLayout((state) => state.agentId);
  const projectId = useLayout((state) => state.projectId);
  const { agents } = useChoices();
  const agent = agents.find(({ id, isDefault }) => (agentId ? id === agentId : isDefault));

  return (
    <div className="welcome column">
      <img src={icon} alt="" width={40} height={40} />
      <h2>What are you working on?</h2>
      {isNew && (
        <>
          <div className="choices">
            <AgentSelect
              aria-label="Agent"
              value={agent?.id ?? ""}
              onChange={(event) => layout.setState({ agentId: event.target.value })}
            />
            <ProjectSelect
              aria-label="Project"
              none="No project"
              value={projectId ?? ""}
              onChange={(event) => layout.setState({ projectId: event.target.value || null })}
            />
          </div>
          <p>{agent?.description}</p>
        </>
      )}
    </div>
  );
}
