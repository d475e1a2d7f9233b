import type { ReasoningEffort } from "antiphon-client";
import { createStore } from "zustand";
import { shallow } from "zustand/shallow";
import type { SettingsPage } from "../settings/Settings";
import { keep, readKept } from "../ui/kept";

export const WORKSPACE_TABS = [
  "Runs",
  "Panels",
  "Traces",
  "Evaluations",
  "Reports",
  "Files",
  "Network",
] as const;

export type WorkspaceTab = (typeof WORKSPACE_TABS)[number];

export interface Confirmation {
  title: string;
  detail: string;
  verb: string;
  run: () => Promise<unknown>;
}

/** Null leaves a part to the server. */
export interface TurnChoice {
  model: string | null;
  reasoningEffort: ReasoningEffort | null;
}

export const NO_CHOICE: TurnChoice = { model: null, reasoningEffort: null };

export interface Layout {
  isSidebarOpen: boolean;
  workspaceTab: WorkspaceTab | null;
  confirmation: Confirmation | null;
  settingsPage: SettingsPage | null;
  /** The window that the chat was undocked into. */
  chatWindow: Window | null;
  /** What a new conversation starts with. */
  agentId: string | null;
  projectId: string | null;
  /** What messages from this window are answered with. It is null while its controls are put away. */
  turnChoice: TurnChoice | null;
  /** The run under the pointer or the focus, in a chart, a tag or the workspace. */
  highlightedRunId: string | null;
  /** The run that the page's address names. */
  linkedRun: { projectId: string; id: string } | null;
  /** Why the project or the run that the address names could not be opened. */
  linkProblem: string | null;
  /** The report that the workspace shows in place of its project's list. */
  openReport: { projectId: string; id: string } | null;
}

type Choices = Pick<Layout, "agentId" | "projectId" | "turnChoice">;

const choicesOf = ({ agentId, projectId, turnChoice }: Choices): Choices => ({
  agentId,
  projectId,
  turnChoice,
});

/** The choices outlive a reload, and an undocked window starts with a copy of them. */
export function createLayout() {
  const layout = createStore<Layout>(() => ({
    isSidebarOpen: false,
    workspaceTab: null,
    confirmation: null,
    settingsPage: null,
    chatWindow: null,
    agentId: null,
    projectId: null,
    turnChoice: null,
    highlightedRunId: null,
    linkedRun: null,
    linkProblem: null,
    openReport: null,
    ...readKept<Choices>("choices"),
  }));
  layout.subscribe((now, before) => {
    if (!shallow(choicesOf(now), choicesOf(before))) keep("choices", choicesOf(now));
  });
  return layout;
}
