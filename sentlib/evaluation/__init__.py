"""Measures, intervals, paired tests and cached grids."""
