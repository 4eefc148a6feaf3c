import pytest

from keenfit.models.cluster import points


@pytest.fixture(params=["measured", "screened"])
def either_way(request, monkeypatch):
    """Find the nearest centres in this way, whichever would be quicker."""
    least = 0 if request.param == "screened" else float("inf")
    monkeypatch.setattr(points, "_WORTH_CODING", least)
    monkeypatch.setattr(points, "_WORTH_CODING_A_ROW", least)
