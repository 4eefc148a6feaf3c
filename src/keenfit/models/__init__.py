"""The estimators. Each family has a folder; what they all share is in the files here."""
