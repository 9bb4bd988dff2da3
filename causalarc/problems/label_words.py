"""The words in which replies give the labels of ACRE and Bongard-LOGO."""

from causalarc.problems.label_reading import Vocabulary

# "On" and "off" are prepositions too, and are labels only where no noun follows.
_ALONE = (
    r"(?= ?(?:[^a-z -]|-(?![a-z])|$)"
    r"| (?:or|and|nor|but|so|because|since|as|if|when|with|for|in|given|due|based|here|again|too|rather|instead)\b"
    r"| (?:on|off|undetermined)\b)"
)
_LIGHTS = (
    rf"(?:lights? up|lit(?: up)?|activat(?:es?|ed)|(?:turn|switch|come|go)(?:e?s)? on(?:{_ALONE}|(?= the machine)))"
)
_CANNOT = r"(?:can ?not|can't|impossible to|not possible to|unable to|no way to|not enough \w+ to)"
_DARK = "unlit|inactive|deactivated|not (?:lit|activated)"
_EITHER = r"(?:on or off|off or on)(?!,? (?:or )?undetermined)"
_WILL_NOT = r"(?:will not|won't|would not|wouldn't|does not|doesn't|can ?not|can't)"

LIGHT_WORDS = Vocabulary(
    {
        "undetermined": r"undetermined|indeterminate|undeterminable|inconclusive"
        rf"|(?:unknown|uncertain|unclear)(?:{_ALONE}|(?= whether))"
        rf"|{_CANNOT} (?:be )?(?:determined?|tell|told|known?|decided?)|not determined",
        "off": rf"off{_ALONE}|{_DARK}|{_WILL_NOT} (?:be on{_ALONE}|(?:be )?{_LIGHTS})",
        "on": rf"on{_ALONE}|{_LIGHTS}",
    },
    idle=r"(?:was|were|stayed|remained|turned|went|came) (?:on|off|lit|unlit)(?= (?:in|for|with|when)\b| ?[.,;])"
    r"|(?:put|placed|so|depends?|later|go|hold|hang|move|moving) on(?! or)|trial \d+ ?(?::|is|was) ?(?:on|off)"
    rf"|(?:could|might|may|can) be (?:either )?{_EITHER}|{_EITHER} (?:is|are)",
    undecided="undetermined",
)

_GROUP = r"(?:images|examples|pictures|drawings|shapes|ones|samples|sets?|sides?|groups?|class(?:es)?|category)"
_JOINING = (
    r"(?:(?:belongs?|fits?|match(?:es)?|goes|go|falls?|is|be)(?: (?:to|with|in|into|on|among|one of|part of))? the )"
)

SIDE_WORDS = Vocabulary(
    {side: rf"{_JOINING}?{side}" for side in ("positive", "negative")},
    idle=r"(?:the|all|every|each|no|some|most|any|\d\d?|six) (?:positive|negative)"
    rf"(?: and (?:the )?negative)? {_GROUP}(?= [a-z]|:)"
    rf"|(?:positive|negative) (?:images|examples|pictures|drawings|ones|samples|\d+)|non-?(?:positive|negative)"
    r"|(?:seen|found|present|shown) in the (?:positive|negative)|drawing \d+ \((?:positive|negative)",
)
