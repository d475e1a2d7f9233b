import { createStore } from "zustand";

export type SettingsPage = "General" | "Agents" | "Projects" | "Memories" | "Automations";

export type WorkspaceTab = "Runs" | "Panels" | "Traces" | "Evaluations" | "Files" | "Network";

export interface Confirmation {
  title: string;
  detail: string;
  verb: string;
  run: () => Promise<unknown>;
}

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
  /** The run under the pointer or the focus, in a chart, a tag or the workspace. */
  highlightedRunId: string | null;
}

export const createLayout = () =>
  createStore<Layout>(() => ({
    isSidebarOpen: false,
    workspaceTab: null,
    confirmation: null,
    settingsPage: null,
    chatWindow: null,
    agentId: null,
    projectId: null,
    highlightedRunId: null,
  }));
