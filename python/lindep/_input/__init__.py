"""Reading and checking what the caller passes."""
