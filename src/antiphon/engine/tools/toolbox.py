from collections.abc import Sequence

from antiphon.agent.model import Model
from antiphon.engine.tools.tool import Tool
from antiphon.models.agents import Agent
from antiphon.models.conversations import Conversation


class Toolbox:
    def __init__(self, built_in: Sequence[Tool], *, has_shell: bool) -> None:
        self.names = [tool.spec.name for tool in built_in]
        """Of every built-in tool, whether or not it works on this machine."""
        self.available = [tool for tool in built_in if has_shell or tool.spec.name != "shell"]

    def chosen_by(self, agent: Agent) -> list[Tool]:
        return [tool for tool in self.available if agent.tools is None or tool.spec.name in agent.tools]

    async def offer(self, agent: Agent, model: Model, conversation: Conversation) -> dict[str, Tool]:
        return {
            tool.spec.name: tool
            for tool in self.chosen_by(agent)
            if model.can_call(tool.spec.name) and (conversation.project_id or not tool.needs_project)
        }
