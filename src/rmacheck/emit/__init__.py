"""Prints programs as C or as pytest modules, through the templates of generators/."""
