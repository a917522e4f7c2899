"""Measures of performance, with intervals, and the resampling behind them."""
