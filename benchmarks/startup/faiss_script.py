"""The nearest neighbour of each MNIST test image, with faiss: `faiss_script.py FOLDER OUT`.

Like `keenfit fit`, it reads the files, scores the test set and saves the model. It writes no
report, and its model file has a byte for each pixel.
"""

import gzip
import json
import sys
from pathlib import Path

import faiss
import numpy as np


def read(folder: Path, split: str, role: str, header: int) -> np.ndarray:
    path = min(folder.glob(f"{split}-{role}*"))
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return np.frombuffer(content, np.uint8, offset=header)


def main(folder: Path, out: Path) -> None:
    X, queries = (read(folder, split, "images", 16).reshape(-1, 784) for split in ("train", "t10k"))
    y, truth = (read(folder, split, "labels", 8) for split in ("train", "t10k"))
    nearest = faiss.knn(queries.astype(np.float32), X.astype(np.float32), 1)[1][:, 0]
    np.savez(out, X=X, y=y)
    print(json.dumps({"test": {"correct": int((y[nearest] == truth).sum())}}))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
