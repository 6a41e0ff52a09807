"""What a change costs in tokens, through real agent programs: flow beside OpenSpec in one conversation."""
