"""Monthly rates, and forecasts of dispatch reliability and component removals."""
