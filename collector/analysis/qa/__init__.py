"""Which readings can be trusted, and why not."""

from collector.analysis.qa.verdict import Verdict, judge_session

__all__ = ["Verdict", "judge_session"]
