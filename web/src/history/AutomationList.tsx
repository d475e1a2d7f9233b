import { useQuery } from "@apollo/client/react";
import { Pause, Zap } from "lucide-react";
import { AutomationsDocument } from "../generated/graphql";
import { useSession } from "../state/context";

export function AutomationList({ projectId }: { projectId: string | null }) {
  const { layout } = useSession();
  const { data } = useQuery(AutomationsDocument, { fetchPolicy: "cache-and-network" });
  const automations = data?.viewer.automations.nodes.filter(
    ({ project }) => !projectId || project?.id === projectId,
  );
  if (!automations?.length) return null;
  return (
    <section aria-label="Automations">
      <h2>Automations</h2>
      <ul>
        {automations.map(({ id, name, isPaused, trigger }) => (
          <li key={id} className="row">
            <button title={trigger.summary} onClick={() => layout.setState({ settingsPage: "Automations" })}>
              {isPaused ? <Pause role="img" aria-label="Paused" /> : <Zap />}
              <span className="title clipped">{name}</span>
            </button>
          </li>
        ))}
      </ul>
    </section>
  );
}
