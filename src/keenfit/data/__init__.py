"""Files to frames and arrays."""
