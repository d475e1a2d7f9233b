import { useState } from "react";
import {
  type AutomationFragment,
  type AutomationSavedFragment,
  CreateAutomationDocument,
  UpdateAutomationDocument,
} from "../generated/graphql";
import { AgentSelect, ProjectSelect } from "../shell/choices";
import { Facts } from "../ui/Facts";
import { Field, Form, type Values } from "../ui/Form";
import { useSave } from "./save";
import { isSame, TriggerFields, triggerInput } from "./TriggerFields";

export function AutomationEditor({
  automation,
  close,
}: {
  automation?: AutomationFragment;
  close: () => void;
}) {
  const { save } = useSave();
  const [saved, setSaved] = useState<AutomationSavedFragment>();

  async function submit(values: Values) {
    const { text } = values;
    const input = {
      name: text("name"),
      prompt: text("prompt"),
      agentId: text("agent") || undefined,
      projectId: text("project") || null,
    };
    const trigger = triggerInput(values);
    const payload = await (automation
      ? save(UpdateAutomationDocument, {
          ...input,
          automationId: automation.id,
          trigger: isSame(trigger, automation.trigger) ? undefined : trigger,
        })
      : save(CreateAutomationDocument, { ...input, trigger }));
    if (payload.secret) setSaved(payload);
    else close();
  }

  if (saved) {
    const trigger = saved.automation?.trigger;
    const url = trigger?.__typename === "HttpTrigger" ? trigger.url : null;
    return (
      <Form submit="Done" onSubmit={() => Promise.resolve(close())}>
        <p>POST to this URL with the secret as a bearer token. Copy the secret now: it is not shown again.</p>
        <Facts entries={Object.entries({ URL: url, Secret: saved.secret })} />
      </Form>
    );
  }
  return (
    <Form submit="Save" onSubmit={submit} onCancel={close}>
      <Field label="Name">
        <input name="name" defaultValue={automation?.name} required autoComplete="off" />
      </Field>
      <Field
        label="Prompt"
        hint="It can use ${run_name}, ${metric}, ${value}, ${step}, ${payload} and ${fired_at}."
      >
        <textarea name="prompt" rows={3} defaultValue={automation?.prompt} required />
      </Field>
      <div className="fields">
        <Field label="Agent">
          <AgentSelect name="agent" defaultValue={automation?.agent.id} />
        </Field>
        <Field label="Project">
          <ProjectSelect name="project" none="No project" defaultValue={automation?.project?.id} />
        </Field>
      </div>
      <TriggerFields trigger={automation?.trigger} />
    </Form>
  );
}
