"""Programs as people write them in YAML: without the set-up and the expected values, which compiling adds."""
