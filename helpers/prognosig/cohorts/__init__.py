"""A download or the simulator in; one Cohort out."""
