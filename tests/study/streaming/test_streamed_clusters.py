from io import BytesIO

import numpy as np

from keenfit.study.cluster import cluster


def test_clusters_and_their_file_are_as_in_memory(tmp_path):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1200, 2)) + 9 * rng.integers(0, 3, (1200, 1))
    lines = [f"=k{number},{x:.4f},{y:.4f}" for number, (x, y) in enumerate(rows)]
    lines[600:600] = [",,"] * 3
    (path := tmp_path / "data.csv").write_text("\n".join(["id,x,y", *lines, ""]))
    streamed, whole = (cluster(path, 3, (), 0, {}, {}, memory) for memory in ("512", None))
    assert streamed.streaming.parts > 2 and streamed.rows == whole.rows == 1200
    assert len(streamed.samples) < 400 and streamed.sizes.tolist() == whole.sizes.tolist()
    centres = (each.model.estimator_.cluster_centers_ for each in (streamed, whole))
    np.testing.assert_allclose(*centres, atol=1e-9)
    files = BytesIO(), BytesIO()
    streamed.write_rows(files[0])
    whole.write_rows(files[1])
    assert files[0].getvalue() == files[1].getvalue() and b"\n602,,\n" in files[0].getvalue()
