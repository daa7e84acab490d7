"""The layouts of each benchmark's own files. Every benchmark also reads plain rows, which need no entry here."""

from regionmetrics.io.layouts import answers, grounding, regions
from regionmetrics.io.layouts.common import Format

FORMATS: dict[str, Format] = {**grounding.FORMATS, **regions.FORMATS, **answers.FORMATS}
