"""Hypothesis settings, and text that is likely to trip a parser."""

import os
import re

from hypothesis import settings, strategies as st

FUZZ_SETTINGS = settings(max_examples=5000 if os.environ.get("VIDI_THOROUGH") else 150)
WORDS = [
    *re.split(" ", "0 1 5 59 1e+30 1e-07 -1 nan inf 1:02 . , : ; h m s ٣ ² \x00 \ud800 \n \t"),
    *re.split(" ", "aaaaaaaaaaa https:// youtu.be/ local: a.jpg a.mp4 fog none train tr knee"),
    *"'=\"#/\\[]?@%~ ",
    "9" * 400,
]
cell_texts = st.lists(st.sampled_from(WORDS), max_size=4).map("".join) | st.text(max_size=8)
