"""The guides to linking and digests show what the commands really print."""

import re
import shlex
import shutil

import pytest

from tests.test_docs import ROOT


@pytest.mark.parametrize("page", ["linking", "digests"])
def test_a_guide_shows_real_output(kgbrief, page):
    shutil.copytree(ROOT / "examples", "examples")
    guide = (ROOT / f"docs/{page}.md").read_text(encoding="utf-8")
    examples = re.findall(r"```sh\n([^`]*)```\n\n```text\n([^`]*)```", guide)
    assert len(examples) == 2
    for commands, shown in examples:
        *earlier, last = (shlex.split(line)[1:] for line in commands.splitlines())
        for words in earlier:
            kgbrief(*words)
        is_error = shown.startswith("error")
        outcome = kgbrief(*last, status=int(is_error))
        assert (outcome.err if is_error else outcome.out) == shown
