"""One scripted session through every interface, played in trees of three sizes."""
