"""The default word lists. A saved pipeline holds its own copies, so these are free to grow."""


def _by_form(forms_by_meaning: dict[str, str]) -> dict[str, str]:
    return {form: meaning for meaning, forms in forms_by_meaning.items() for form in forms.split()}


def _faces(eyes: list[str], mouths: str) -> str:
    return " ".join(eye + nose + mouth for eye in eyes for nose in ("", "-") for mouth in mouths)


# The 179 English stop words that NLTK made standard.
_STOP_WORDS = """
    a about above after again against ain all am an and any are aren aren't as at be because been
    before being below between both but by can couldn couldn't d did didn didn't do does doesn
    doesn't doing don don't down during each few for from further had hadn hadn't has hasn hasn't
    have haven haven't having he her here hers herself him himself his how i if in into is isn
    isn't it it's its itself just ll m ma me mightn mightn't more most mustn mustn't my myself
    needn needn't no nor not now o of off on once only or other our ours ourselves out over own re
    s same shan shan't she she's should should've shouldn shouldn't so some such t than that
    that'll the their theirs them themselves then there these they this those through to too under
    until up ve very was wasn wasn't we were weren weren't what when where which while who whom why
    will with won won't wouldn wouldn't y you you'd you'll you're you've your yours yourself
    yourselves
"""
STOP_WORDS = tuple(_STOP_WORDS.split())

_TAKE_IS = "he she it that there here what who where when why how"
_TAKE_NOT = "do does did is are was were has have had could should would must"

# A form without its apostrophe is listed unless it is a common word too (well, were, ill, id).
CONTRACTIONS = {
    "-n't": "not",
    "-'re": "are",
    "-'ve": "have",
    "-'ll": "will",
    "-'d": "would",
    "-'m": "am",
    "-'s": "",
    **{f"{word}'s": f"{word} is" for word in _TAKE_IS.split()},
    **{f"{verb}nt": f"{verb} not" for verb in _TAKE_NOT.split()},
    **_by_form(
        {
            "can not": "can't cant cannot",
            "will not": "won't wont",
            "shall not": "shan't",
            "is not": "ain't aint",
            "let us": "let's",
            "you all": "y'all ya'll yall",
            "come on": "c'mon",
            "i am": "im",
            "i have": "ive",
            "i am going to": "i'ma i'mma imma",
            "you are": "youre",
            "you have": "youve",
            "you will": "youll",
            "they are": "theyre",
            "they have": "theyve",
            "he is": "hes",
            "she is": "shes",
            "that is": "thats",
            "there is": "theres",
            "what is": "whats",
        }
    ),
}

EMOTICONS = _by_form(
    {
        "happy": _faces([":", ";", "="], ")]DPp") + " :d :') (: xD XD xd ^^ ^_^ ^.^ <3",
        "sad": _faces([":", ";", "=", ":'"], "([") + " </3 T_T T.T ;_;",
        "disgust": _faces([":", "="], "/\\|S") + " :s :& -_- -__- -.-",
        "anger": _faces([">:"], "([O") + " :@ :-@ >_< >.<",
    }
)

_EMOJI = {
    "happy": "😀😁😂🤣😃😄😅😆😉😊😋😌😍😎😘😗😙😚😛😜😝😇☺🙂🤗🤩🥰🥳😸😹😺😻"
    "❤♥♡💓💕💖💗💘💙💚💛💜💞👍👏🙌🎉",
    "sad": "😢😭😞😔😟😕🙁☹😣😥😓😩😫😰😪🥺😿💔",
    "disgust": "🤢🤮😷😖😒😑🙄💩👎",
    "anger": "😠😡🤬😤👿😾💢🖕",
}
EMOJI = {emoji: emotion for emotion, all_emoji in _EMOJI.items() for emoji in all_emoji}

# An entry never makes a word milder: an insult stays the same insult, and slurs are not listed.
SPELLINGS = _by_form(
    {
        # Shorthand
        "about": "abt",
        "and": "nd",
        "anyone": "any1",
        "are": "r",
        "because": "bc bcz bcoz bcuz bcos becoz becuz coz cuz",
        "before": "b4",
        "birthday": "bday",
        "boyfriend": "bf",
        "could": "cud",
        "everyone": "every1",
        "favorite": "fav fave",
        "from": "frm",
        "girl": "gurl",
        "girlfriend": "gf",
        "good": "gud",
        "government": "govt goverment",
        "great": "gr8",
        "hate": "h8",
        "haters": "h8ers h8rs",
        "have": "hv hav",
        "just": "jus jst",
        "know": "knw",
        "later": "l8r",
        "little": "lil",
        "love": "luv",
        "message": "msg",
        "never": "neva nvr",
        "people": "ppl peopl",
        "please": "pls plz plzz",
        "probably": "prolly probly",
        "really": "rly realy",
        "seriously": "srsly",
        "should": "shud shld",
        "someone": "some1 sum1",
        "sorry": "sry",
        "thanks": "thx thnx thanx",
        "that": "dat tht",
        "them": "em",
        "this": "dis",
        "though": "tho",
        "through": "thru",
        "today": "2day",
        "tomorrow": "2moro 2morrow tmrw tommorow tommorrow tomorow",
        "tonight": "2nite 2night tonite",
        "was": "wuz",
        "what": "wat wut",
        "when": "wen",
        "with": "wid",
        "would": "wud wld",
        "you": "u",
        "your": "ur",
        # Phrases
        "as far as i know": "afaik",
        "by the way": "btw",
        "for your information": "fyi",
        "give me": "gimme",
        "going to": "gonna gona",
        "got to": "gotta",
        "i do not care": "idc",
        "i do not know": "idk",
        "in my opinion": "imo imho",
        "in real life": "irl",
        "kind of": "kinda",
        "let me": "lemme",
        "never mind": "nvm",
        "oh my god": "omg",
        "out of": "outta",
        "right now": "rn",
        "to be honest": "tbh",
        "trying to": "tryna",
        "want to": "wanna",
        # Dropped letters
        "being": "bein",
        "coming": "comin",
        "doing": "doin",
        "getting": "gettin",
        "going": "goin",
        "looking": "lookin",
        "nothing": "nothin nuthin",
        "saying": "sayin",
        "something": "somethin sumthin",
        "talking": "talkin",
        # Misspellings
        "a lot": "alot",
        "argument": "arguement",
        "beautiful": "beautifull",
        "believe": "beleive belive",
        "definitely": "definately definatly",
        "disgusting": "discusting",
        "friend": "freind",
        "hypocrisy": "hypocracy hipocrisy",
        "hypocrite": "hypocrit hipocrite",
        "receive": "recieve",
        "ridiculous": "rediculous",
        "separate": "seperate",
        "stupid": "stoopid stupit",
        "the": "teh",
        "their": "thier",
        "truly": "truely",
        "until": "untill til",
        "weird": "wierd",
        "which": "wich",
        # Swearing
        "asshole": "ahole",
        "bitch": "btch b1tch biatch",
        "fuck": "fck fuk fuq fcuk fvck",
        "fucking": "fuckin fckin fcking fukin fuking fkn",
        "get the fuck out": "gtfo",
        "kill yourself": "kys",
        "shit": "sht sh1t",
        "shut the fuck up": "stfu",
        "what the fuck": "wtf",
    }
)
