"""What to write in place of a marked token: candidates, their ranking, and their case and spacing. Without torch."""
