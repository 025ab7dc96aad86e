"""A licence is known by its terms, however it is spelled, and never by a part of its text."""

import pytest

from tests.standin.videos import CREATIVE_COMMONS
from vidi_tools.records.licences import Licence, parse_licence

SPELLINGS = {
    Licence("cc-by"): ["cc-by", "CC BY", "cc_by", "CCBY", CREATIVE_COMMONS, "Attribution License"],
    Licence("cc-by", "4.0"): [
        *(
            "CC-BY-4.0",
            "CC BY v4",
            "cc-by4.0",
            "https://creativecommons.org/licenses/by/4.0/deed.tr",
        ),
        "Creative Commons Attribution 4.0 International (CC BY 4.0)",
    ],
    Licence("cc-by-nc"): ["CC BY\u2011NC", "Attribution-NonCommercial", "CC BY (non-commercial)"],
    Licence("cc-by-nc-sa", "2.0"): [
        *("cc by-sa-nc 2.0", "http://creativecommons.org/licenses/by-nc-sa/2.0/"),
    ],
    Licence("cc-by-nd"): ["Creative Commons Attribution-NoDerivs"],
    Licence("cc0", "1.0"): ["CC0 1.0 Universal", "creativecommons.org/publicdomain/zero/1.0/"],
    Licence("public-domain"): ["Public Domain", "PD"],
    Licence("apache-2.0"): ["Apache-2.0", "Apache License 2.0"],
    Licence("unknown"): ["", "none stated in repo; terms not checked", "N/A", "Unknown", "-"],
}


@pytest.mark.parametrize("licence", SPELLINGS)
def test_spellings_of_one_licence(licence):
    assert {parse_licence(text) for text in SPELLINGS[licence]} == {licence}


@pytest.mark.parametrize(
    "text",
    [
        *("not CC BY", "CC BY?", "CC BY; CC BY-NC", "CC BY; by-nc", "CC BY 4.0, research only"),
        *("Creative Commons", "CC", "CC BY; unknown", "repo CC BY; third-party footage", "4"),
        *("CC BY 非商用", "CC BY; CC0", "CC BY https://creativecommons.org/licenses/by-nc/4.0/"),
    ],
)
def test_any_further_word_makes_another_licence(text):
    assert not parse_licence(text).is_well_known
