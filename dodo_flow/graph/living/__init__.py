"""Living specs: each main requirement is a target, `spec:<capability>/<name>`, whose proof outlives its change.

A proof is a `store.proof_lock.RequirementProof`, kept in `openspec/specs/<capability>/flow.lock`. Nothing here runs a
check or writes a file.

- `specs.LivingSpecs` reads. It gives every `MainRequirement` with its status, the requirements that some files serve,
  and the text that a proof was made for.
- `recording` makes a proof with `proof_for`, stamps one afresh with `renewed`, and gives with `in_locks` the rewrites
  that `engine.landing.checkout.rewrite_files` takes.
- `stamps` says what is stamped of a test, and whether that still stands. `moves` follows files through git.

`engine.proof.main_requirements` runs the checks, and `ops.archive.kept_proofs` takes proofs from archived changes.
"""
