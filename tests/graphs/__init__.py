"""Seeded random library graphs, on which ldcuda is compared with the real loaders."""
