"""Zhuge and He's MIL miner, with complete pair lists. docs/architecture.md explains the method.

`kernel` holds plain Python over flat arrays. It runs as it is on small inputs, and through numba on the rest.
"""
