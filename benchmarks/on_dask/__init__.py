"""Fits beside dask-ml's on one cluster, with the passes made and the bytes moved."""
