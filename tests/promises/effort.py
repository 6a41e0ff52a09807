"""How hard these tests try: a sample by default, and everything with FLOW_TEST_LONG=1."""

import os
import random

LONG = os.environ.get("FLOW_TEST_LONG") == "1"
SEED = int(os.environ.get("FLOW_TEST_SEED", "1"))


def sample(points, size):
    return points if LONG else random.Random(SEED).sample(points, min(size, len(points)))
