import { useQuery } from "@apollo/client/react";
import type { ComponentProps } from "react";
import { ChoicesDocument } from "../generated/graphql";

export function useChoices() {
  const { data } = useQuery(ChoicesDocument, {
    fetchPolicy: "cache-and-network",
    context: { queryDeduplication: true },
  });
  return { agents: data?.agents ?? [], projects: data?.projects.nodes ?? [] };
}

/** The value "" is no project. The key has a default value applied again once its option exists. */
export function ProjectSelect({ none, ...rest }: ComponentProps<"select"> & { none: string }) {
  const { projects } = useChoices();
  return (
    <select key={projects.length} {...rest}>
      <option value="">{none}</option>
      {projects.map(({ id, name }) => (
        <option key={id} value={id}>
          {name}
        </option>
      ))}
    </select>
  );
}

export function AgentSelect(props: ComponentProps<"select">) {
  const { agents } = useChoices();
  return (
    <select key={agents.length} {...props}>
      {agents
        .toSorted((a, b) => +b.isDefault - +a.isDefault)
        .map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
    </select>
  );
}
