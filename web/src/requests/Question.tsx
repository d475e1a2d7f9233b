import { CornerDownRight, MessageCircleQuestion } from "lucide-react";
import { AnswerDocument } from "../generated/graphql";
import { useSession } from "../state/context";
import type { ItemOf } from "../state/thread";
import { Form } from "../ui/Form";
import { RequestCard } from "./RequestCard";

export function Question({
  question: { id, prompt, options, state, answer },
}: {
  question: ItemOf<"Question">;
}) {
  const session = useSession();
  return (
    <RequestCard icon={MessageCircleQuestion} title="Question" state={state}>
      <p>{prompt}</p>
      {answer !== null && (
        <p className="answer">
          <CornerDownRight /> {answer}
        </p>
      )}
      {state === "PENDING" && (
        <>
          <div className="options">
            {options.map((option, index) => (
              <button
                key={index}
                className="button"
                onClick={() => session.act(AnswerDocument, { questionId: id, answer: option })}
              >
                {option}
              </button>
            ))}
          </div>
          <Form
            className="inline"
            submit="Answer"
            onSubmit={({ text }) =>
              session.mutate(AnswerDocument, { questionId: id, answer: text("answer") })
            }
          >
            <input
              name="answer"
              aria-label="Your answer"
              placeholder="Write an answer"
              required
              autoComplete="off"
            />
          </Form>
        </>
      )}
    </RequestCard>
  );
}
