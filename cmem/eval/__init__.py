"""Replaying suites of cases, measuring the result, and gating a release against a baseline. See docs/eval.md."""
