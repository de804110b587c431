"""Random link lines, held against the real link editors."""
