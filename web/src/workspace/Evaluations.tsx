import { ClipboardCheck } from "lucide-react";
import { EvaluationsDocument, ExamplesDocument } from "../generated/graphql";
import { useSession } from "../state/context";
import { Empty } from "../ui/Empty";
import { Facts } from "../ui/Facts";
import { Fold } from "../ui/Fold";
import { Problem } from "../ui/Form";
import { formatNumber } from "../ui/format";
import { More } from "../ui/More";
import { Ask } from "./Ask";
import { pagesOf, useList } from "./lists";

const EXAMPLES_AT_A_TIME = 20;

export function Evaluations(variables: { projectId: string }) {
  const { api } = useSession();
  const { list, error, more } = useList(
    "evaluations",
    variables,
    pagesOf(api, EvaluationsDocument, variables),
  );
  if (list?.nodes.length === 0 && !error)
    return <Empty icon={ClipboardCheck}>This project has no evaluations yet.</Empty>;
  return (
    <>
      <Problem error={error} />
      <ul className="entries">
        {list?.nodes.map(({ id, name, scores }) => (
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
      {more && <More {...more} />}
    </>
  );
}

function Examples({ id }: { id: string }) {
  const { api } = useSession();
  const { list, error, more } = useList(
    "evaluations",
    { id },
    async (place) => {
      const { node } = await api.query(ExamplesDocument, { id, ...place });
      return node?.__typename === "Evaluation" ? node.examples : null;
    },
    EXAMPLES_AT_A_TIME,
  );
  return (
    <>
      <Problem error={error} />
      <ul className="examples">
        {list?.nodes.map(({ key, inputs, expected, prediction, scores }) => (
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
      {more && <More {...more} />}
    </>
  );
}
