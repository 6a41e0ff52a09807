"""Proof for code that exists: seeing its tests need it, finding such tests, and mending the main specs' proofs."""
