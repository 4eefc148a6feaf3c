"""Losses, penalties, update rules and the training loop: what is minimised, and how."""
