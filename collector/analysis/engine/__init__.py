"""Runs analyses on many sessions: in parallel, in little memory, and never twice."""
