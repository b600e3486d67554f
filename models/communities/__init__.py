"""Groups of entities that belong together."""

from typing import Literal

Method = Literal["smoothed", "topics"]
