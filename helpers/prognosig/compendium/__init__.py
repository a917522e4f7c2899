"""Running notebooks, saving figures, the claims ledger, the report and the command line."""
