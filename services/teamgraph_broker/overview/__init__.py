"""Views across the board, reservations, debates and runs."""
