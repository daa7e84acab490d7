"""Prompt builders and reply parsers for the judged benchmarks. All are pure and work on a single item."""

from regionmetrics.judging.answers import answer_match_request, choice_request, parse_match_reply, yes_no_request
from regionmetrics.judging.dlc import dlc_recognition_request, dlc_request, parse_dlc_reply
from regionmetrics.judging.gar import gar_detailed_request, gar_simple_request, parse_gar_reply
from regionmetrics.judging.maths import (
    mathverse_extraction_request,
    mathverse_match_request,
    mathvista_request,
    parse_extraction_reply,
    parse_mathverse_reply,
)
from regionmetrics.judging.requests import Request
from regionmetrics.judging.reviews import ferret_request, mdvp_request, parse_review
from regionmetrics.judging.videorefer import parse_videorefer_reply, videorefer_request

__all__ = [
    "Request",
    "answer_match_request",
    "choice_request",
    "dlc_recognition_request",
    "dlc_request",
    "ferret_request",
    "gar_detailed_request",
    "gar_simple_request",
    "mathverse_extraction_request",
    "mathverse_match_request",
    "mathvista_request",
    "mdvp_request",
    "parse_dlc_reply",
    "parse_extraction_reply",
    "parse_gar_reply",
    "parse_match_reply",
    "parse_mathverse_reply",
    "parse_review",
    "parse_videorefer_reply",
    "videorefer_request",
    "yes_no_request",
]
