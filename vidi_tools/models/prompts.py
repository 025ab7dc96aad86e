"""Word the texts from which the zero-shot classifier knows each class.

A prototype is one way in which a class can look. Its prompts are embedded and averaged.
"""

from vidi_tools.corpus.store import layout
from vidi_tools.records.taxonomy import NEGATIVE, Taxonomy

type Prompts = list[str]

# SigLIP links a kind of picture to what it often shows: any CCTV of a road is a crash to it. These
# are the kinds of picture with nothing happening in them. They suit any taxonomy.
_EMPTY_SCENES = (
    "an ordinary scene in which nothing is wrong",
    "security camera footage of people walking",
    "security camera footage of people inside a building",
    "security camera footage of a parking lot",
    "traffic camera footage of cars driving on a highway",
    "a news broadcast",
    "a screenshot of a tweet",
    "a document or a table of numbers",
    "a blank white page",
    "a plain coloured background",
    "a dark blurry picture",
)
# These are mistaken for incidents. In a corpus on another subject they could be what is sought.
_INCIDENT_LOOKALIKES = (
    "a weather forecast map",
    "a drawing or a painting",
    "a product for sale",
    "a selfie",
    "a group of people posing",
    "people in a meeting",
    "people at work",
    "volunteers handing out supplies",
    "firefighters or police officers posing",
    "an ordinary village",
    "a machine in a factory",
    "a ship moored in a port",
    "an airplane parked at an airport",
    "a truck being loaded with goods",
    "a bus at a bus stop",
    "people riding motorcycles and bicycles",
)


def prompts_by_prototype(taxonomy: Taxonomy, name: str) -> list[Prompts]:
    """Return, for each prototype of the class `name`, the prompts that are averaged into it."""
    if name == NEGATIVE:
        return [[_photo_prompt(scene)] for scene in _ordinary_scenes(taxonomy)]
    prototypes = _described_prototypes(taxonomy, name)
    if name not in _shipped_taxonomy().classes:
        # Otherwise `none` would take all that a fixed camera films, as it alone names that medium.
        prototypes.append([f"cctv footage of {name}."])
    return prototypes


def _described_prototypes(taxonomy: Taxonomy, name: str) -> list[Prompts]:
    incident = taxonomy.classes[name]
    name_prompt = _photo_prompt(name)
    if incident.looks:
        return [[name_prompt, _photo_prompt(look)] for look in incident.looks]
    if incident.description:
        return [[name_prompt, incident.description]]
    return [[name_prompt]]


def _ordinary_scenes(taxonomy: Taxonomy) -> list[str]:
    """Return the taxonomy's ordinary scenes and the built-in ones that suit it, each once."""
    scenes = [*taxonomy.ordinary, *_EMPTY_SCENES]
    if taxonomy.classes.keys() & _shipped_taxonomy().classes.keys():
        scenes += _INCIDENT_LOOKALIKES
    return list(dict.fromkeys(scenes))


def _photo_prompt(subject: str) -> str:
    return f"a photo of {subject}."


def _shipped_taxonomy() -> Taxonomy:
    return layout.parse_taxonomy((layout.SHIPPED / "taxonomy.toml").read_bytes())
