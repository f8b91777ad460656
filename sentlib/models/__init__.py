"""A file for each family of classifiers, and the names that make them."""
