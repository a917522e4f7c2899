"""Published gene signatures and the scores that they give."""
