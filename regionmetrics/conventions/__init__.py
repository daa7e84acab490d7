"""What several benchmarks take from one harness or tool: its files, and its ways of reading answers.

A harness has a module of its name. A family of benchmarks has one for its files, one for the released readers of its
text, and one for the scorer that its benchmarks subclass:

| family | files | readers | scorer |
| --- | --- | --- | --- |
| one box | annotations, referring | box_readers | scripted_boxes |
| one mask | annotations, referring | | saved_areas |
| GUI clicks | gui_files, gui_pairing | gui_readers | gui_clicks |
| pointing | pointing_files, pointing_masks | pointing_readers, pointing_vlmevalkit | pointing_scorer |
| time spans | span_files | span_readers | span_scorer |
| LLaVA's reviews | llava_files | | llava_reviews |
"""
