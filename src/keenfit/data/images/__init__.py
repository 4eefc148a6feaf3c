"""Images as rows of pixels.

`idx` reads one file of MNIST's format, `idx_folder` pairs images with labels, and `idx_parts` reads
them in parts. `datasets` loads those of a folder or of the `catalogue`, after any `download`.
`pictures` reads PNG, JPEG and the like.
"""
