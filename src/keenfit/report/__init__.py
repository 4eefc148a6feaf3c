"""A job's result as data (`results`), and that data as text, JSON, CSV or a page."""
