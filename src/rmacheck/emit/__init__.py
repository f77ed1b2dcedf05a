"""Renders the templates of generators/: pytest modules, and C reproducers."""
