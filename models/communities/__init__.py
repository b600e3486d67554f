"""Groups of entities that belong together.

A method is a module that fits `GroupingMethod`. To add one, name it in `Method` and in `load`.
"""

from typing import TYPE_CHECKING, Literal, Protocol

if TYPE_CHECKING:
    from models.arrays import Ints
    from models.communities.grouping import Members, Options

Method = Literal["smoothed", "topics"]
"""The methods, with the default first."""


class GroupingMethod(Protocol):
    def group(self, members: "Members", options: "Options") -> "Ints":
        """Return a number for each member, which is the same for the members of one group."""


def load(method: Method) -> GroupingMethod:
    """Return the method of that name. The imports wait until now, so that listing the names loads no NumPy."""
    from models.communities import smoothed, topics

    methods: dict[Method, GroupingMethod] = {"smoothed": smoothed, "topics": topics}
    return methods[method]
