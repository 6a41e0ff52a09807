"""`flow accept --all`, which is make's `-t`: a person takes all that an edit made stale as right, with no call."""
