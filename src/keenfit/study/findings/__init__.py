"""What a user should know about a study, beyond its scores.

A fault is reported only if it is both larger than chance and large enough to matter.
"""
