"""From a model's text to boxes and answers.

No parser raises on text, and each takes time linear in its length: repeats in the patterns are bounded or cannot
overlap, and tags are found with `str.find`.
"""
