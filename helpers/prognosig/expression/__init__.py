"""Expression matrices: gene identifiers, checks, normalisation and batches."""
