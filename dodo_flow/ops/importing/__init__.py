"""The parts of `flow import`: finding a plan and its change, and writing or revising that change."""
