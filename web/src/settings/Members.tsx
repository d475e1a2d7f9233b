import { UserMinus } from "lucide-react";
import { AddMemberDocument, type ProjectFragment, RemoveMemberDocument } from "../generated/graphql";
import { Form } from "../ui/Form";
import { IconButton } from "../ui/IconButton";
import { useSave } from "./save";

export function Members({ project: { id: projectId, members, isOwned } }: { project: ProjectFragment }) {
  const { save, confirm } = useSave();
  const remove = (userId: string, name: string) =>
    confirm({
      title: `Remove ${name}?`,
      detail: "They keep their conversations, which leave the project.",
      verb: "Remove",
      run: () => save(RemoveMemberDocument, { projectId, userId }),
    });

  return (
    <section aria-label="Members">
      <h3>Members</h3>
      <ul className="entries">
        {members.map(({ userId, name, isOwner }) => (
          <li key={userId}>
            <span className="grow clipped">{name}</span>
            {isOwner && <span className="badge">Owner</span>}
            {isOwned && !isOwner && (
              <IconButton icon={UserMinus} label={`Remove ${name}`} onClick={() => remove(userId, name)} />
            )}
          </li>
        ))}
      </ul>
      {isOwned && (
        <Form
          key={members.length}
          className="inline"
          submit="Add"
          onSubmit={({ text }) => save(AddMemberDocument, { projectId, userName: text("user") })}
        >
          <input name="user" aria-label="User name" placeholder="User name" required autoComplete="off" />
        </Form>
      )}
    </section>
  );
}
