from typing import Annotated

import strawberry
from strawberry import ID

from antiphon.schema.context import Info
from antiphon.schema.describe import argument, field
from antiphon.schema.node import Node, find_node
from antiphon.schema.user import User


@strawberry.type
class Query:
    @field
    def viewer(self, info: Info) -> User:
        """The account that the token belongs to."""
        return User(row=info.context.viewer)

    @field
    async def node(self, info: Info, id: Annotated[ID, argument("The id of any `Node`.")]) -> Node | None:
        """Null if there is no such object, or the viewer may not see it."""
        return await find_node(info.context, id)
