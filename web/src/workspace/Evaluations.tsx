import { useQuery } from "@apollo/client/react";
import { ClipboardCheck } from "lucide-react";
import { EvaluationsDocument, ExamplesDocument } from "../generated/graphql";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { Fold } from "../ui/Fold";
import { Problem } from "../ui/Form";
import { formatNumber } from "../ui/format";
import { NextPage } from "../ui/More";
import { Ask } from "./Ask";

export function Evaluations(variables: { projectId: string }) {
  const { data, error, fetchMore } = useQuery(EvaluationsDocument, {
    variables,
    fetchPolicy: "cache-and-network",
  });
  if (data?.evaluations?.nodes.length === 0)
    return <Empty icon={ClipboardCheck}>This project has no evaluations yet.</Empty>;
  return (
    <>
      <Problem error={error} />
      <ul className="entries">
        {data?.evaluations?.nodes.map(({ id, name, scores }) => (
          <li key={id}>
            <Fold
              summary={
                <span className="two-lines">
                  <strong>{name}</strong>
                  <small>
                    {scores.map((score) => `${score.name} ${formatNumber(score.mean)}`).join(" · ")}
                  </small>
                </span>
              }
            >
              <Examples id={id} />
            </Fold>
            <Ask about={name} input={{ evaluationId: id }} />
          </li>
        ))}
      </ul>
      <NextPage of={data?.evaluations} fetchMore={fetchMore} />
    </>
  );
}

function Examples({ id }: { id: string }) {
  const { data, error, fetchMore } = useQuery(ExamplesDocument, { variables: { id } });
  const examples = data?.node?.__typename === "Evaluation" ? data.node.examples : null;
  return (
    <>
      <Problem error={error} />
      <ul className="examples">
        {examples?.nodes.map(({ key, inputs, expected, prediction, scores }) => (
          <li key={key}>
            <Facts
              entries={[
                ...Object.entries({ inputs, expected, prediction }),
                ...scores.map(({ name, value }): [string, unknown] => [name, value]),
              ]}
            />
            <Ask about={`example ${key}`} input={{ example: { evaluationIds: [id], key } }} />
          </li>
        ))}
      </ul>
      <NextPage of={examples} fetchMore={fetchMore} />
    </>
  );
}
