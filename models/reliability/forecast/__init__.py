"""Forecasts of mechanical dispatch reliability (MDR)."""
