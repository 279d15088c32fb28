"""One function per cause. registry.py lists them."""
