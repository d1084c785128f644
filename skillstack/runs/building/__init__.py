"""From a config, and from the runs that it names, to an environment and a stack."""
