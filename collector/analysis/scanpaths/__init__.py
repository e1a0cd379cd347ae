"""Measures of scanpaths, after the review by Laborde et al. (2026). `registry` lists them."""
