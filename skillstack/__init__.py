"""Hierarchical, model-based skill learning.

Importing registers the `skillstack/...` environments. `__init__.pyi` lists the public names.
"""

import lazy_loader

from skillstack.envs.builtin.registry import register_environments

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

register_environments()
