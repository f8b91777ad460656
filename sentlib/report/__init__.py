"""Plots, word clouds, exhibits and HTML pages."""
