"""Recognisers, the word aligner and the synthetic voice."""
