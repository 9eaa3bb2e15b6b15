"""What people read: the terminal, plots and the HTML page, all drawn from a run's tables."""
