"""From a user's columns to the numbers that a model takes."""
