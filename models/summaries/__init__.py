"""Summarizers order the facts of each entity (Pouriyeh et al. 2017, and a stronger default).

Each has `rank(facts, evidence)` and `why(facts, evidence, row)`. One selection turns any ranking into summaries.
"""

from typing import Literal

Method = Literal["ranked", "es-lda"]
