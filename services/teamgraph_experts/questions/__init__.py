"""Questions: the queue at each expert's desk, and how answers get back."""
