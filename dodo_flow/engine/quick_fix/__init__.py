"""`flow fix`: one test and its code in one commit, with no change folder, no plan and no receipt."""
