"""Sample post texts for the tests."""

from itertools import product

CODED_TEXT = "smoked ice all night and I still can't sleep"
LITERAL_TEXT = "the ice on the lake is thick enough to skate"

_TEMPLATES = [
    "my dealer sold me a gram of {} and it got me so high",
    "snorted some {} at the party and stayed up for two days",
    "he pulled a {} out of his waistband and fired twice",
    "she took off her clothes in bed and he touched her {}",
    "we talked about the {} over dinner with my parents",
    "the shop on the corner had a picture of {} in its window",
    "anyone know where to find {} around here?",
    "{}",
    "I was reading late, and the last chapter, which runs on and on, turned out to be about {}, "
    "of all things, so I put the book down, turned off the lamp and went to sleep",
    "too much {} last weekend, never again",
]
_TERMS = """ice snow blow crystal acid weed pot grass bud hash coke speed molly bars tabs smack dope
lean nine piece strap heater clip mag rubber rack balls junk head bang"""

VARIED_TEXTS = [template.format(term) for template, term in product(_TEMPLATES, _TERMS.split())]
