"""What the system says when the dialog has no words of its own."""

from ivr.dialog.prompts import Speech

WORDING = {  # by the setting that replaces it
    "no_match": Speech("Sorry, I didn't get that."),
    "no_input": Speech("Sorry, I didn't hear anything."),
    "waiting": Speech("One moment, please."),
    "apology": Speech("Sorry, I can't help with that right now. Goodbye."),
}
APOLOGY = WORDING["apology"]
WRONG = Speech("Sorry about that.")
HEARD = Speech("I heard,")
IS_THAT_RIGHT = Speech("Is that right?")
YES_OR_NO = Speech("Say yes or press one, or say no or press two.")
ONE_OR_TWO = Speech("Press one for yes, or two for no.")
IS_THAT_ABOUT = Speech("Is that about")
OR = Speech("or")
KEYS_ONLY = Speech("I can't understand speech right now, so please use your keypad.")
USE_KEYS = Speech("You can also use your keypad.")

ALL = (
    *WORDING.values(),
    WRONG,
    HEARD,
    IS_THAT_RIGHT,
    YES_OR_NO,
    ONE_OR_TWO,
    IS_THAT_ABOUT,
    OR,
    KEYS_ONLY,
    USE_KEYS,
)
