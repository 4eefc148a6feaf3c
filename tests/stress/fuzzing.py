import os

from hypothesis import settings
from hypothesis import strategies as st

EFFORT = int(os.environ.get("KEENFIT_FUZZ", "1"))


def tries(count):
    return settings(max_examples=count * EFFORT)


@st.composite
def damaged(draw, files, likely):
    """One of the `files` with up to three runs of bytes put in, changed or cut off."""
    content = bytearray(draw(files))
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(content)))
        end = start + draw(st.sampled_from([0, 1, 1, 2, len(content)]))
        content[start:end] = draw(
            st.lists(st.sampled_from(likely) | st.integers(0, 255), max_size=2)
        )
    return bytes(content)
