"""Region-level scoring of multimodal models, with a signature that says how each number was made."""

import lazy_loader

# The public names are listed in __init__.pyi. Each is imported on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
