"""Measures of reports, after the survey by Messina et al. `registry` lists the comparisons."""
