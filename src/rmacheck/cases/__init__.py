"""Case ids, matrices and programs in YAML, and which cases a run holds."""
