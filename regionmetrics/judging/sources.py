"""Where a benchmark's checkout has its official prompts. This is kept out of `io/`, which names no benchmark."""

import re

from regionmetrics.judging.dlc import templates_in_run

__all__ = ["PROMPT_FILES", "templates_in_run"]

# In a folder, only files with such names are opened.
PROMPT_FILES = re.compile(r"eval|judge|prompt|rule|system|ext_ans|yorn|multiple_choice|mathvista", re.IGNORECASE)
