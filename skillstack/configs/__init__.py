"""The packaged configs. Hydra imports this, and so also finds those that come from the source."""

from skillstack.runs.config.defaults import register_defaults

register_defaults()
