"""Writing results to the user's checkout and branch, so that a crash loses nothing."""
