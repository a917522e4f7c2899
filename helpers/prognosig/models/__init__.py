"""Estimators that learn from outcomes."""
