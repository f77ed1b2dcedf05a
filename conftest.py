pytest_plugins = ["rmacheck.plugin"]
