"""Finding the same instances, classes and properties in two graphs."""

from typing import Literal

Method = Literal["propagation", "topics"]
