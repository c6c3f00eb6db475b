"""Generate a small synthetic forum corpus that contains code words."""

from random import Random

DRUG_TEMPLATES = [
    "smoked some {} last night and got so high",
    "my dealer sold me a gram of {} for forty",
    "snorted two lines of {} before the rave",
    "i quit {} in march and the withdrawal was hell",
    "shooting {} ruined my veins",
    "overdosed on {} and woke up in hospital",
    "anyone tried mixing {} with xanax",
    "been addicted to {} since college",
    "he injected {} twice a day",
    "copped an ounce of {} from my plug",
    "tolerance to {} builds fast",
    "tripping on {} feels amazing",
]
BACKGROUND_TEMPLATES = [
    "we painted the {} green on saturday",
    "our {} needs a new hinge",
    "she bought a wooden {} at the market",
    "can you fix my {} before winter",
    "that old {} squeaks loudly",
    "moving the {} upstairs took an hour",
]
_DRUG_NAMES = ["heroin", "cocaine", "marijuana", "ketamine", "fentanyl"]
BACKGROUND_NOUNS = ["door", "fence", "shelf", "wardrobe", "gate", "bench"]
_PREFIXES = ["", "so", "well,", "honestly", "ok", "look,", "yeah", "anyway", "lol", "listen,"]
_SUFFIXES = ["", "again", "haha", "i guess", "believe me", "really", "sadly", "for real"]


def generate_posts(words, templates, post_count, seed=0):
    """Return `post_count` texts, each a random one of `templates` filled with one of `words`."""
    choice = Random(seed).choice
    return [
        f"{choice(_PREFIXES)} {choice(templates).format(choice(words))} {choice(_SUFFIXES)}".strip()
        for _ in range(post_count)
    ]


def generate_background_posts():
    return generate_posts(BACKGROUND_NOUNS, BACKGROUND_TEMPLATES, 400)


def generate_forum(*code_words):
    """Return background posts, posts with drug names, and 50 posts for each of `code_words`."""
    coded_posts = generate_posts(code_words, DRUG_TEMPLATES, 50 * len(code_words))
    return [
        *generate_background_posts(),
        *generate_posts(_DRUG_NAMES, DRUG_TEMPLATES, 200, seed=1),
        *coded_posts,
    ]
