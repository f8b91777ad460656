"""Cleaning recipes, the tokeniser, stemmers and stop words."""
