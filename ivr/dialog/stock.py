"""What the system says when the dialog has no words of its own."""

from ivr.dialog.prompts import Speech

NO_MATCH = Speech("Sorry, I didn't get that.")
NO_INPUT = Speech("Sorry, I didn't hear anything.")
WRONG = Speech("Sorry about that.")
HEARD = Speech("I heard,")
IS_THAT_RIGHT = Speech("Is that right?")
YES_OR_NO = Speech("Say yes or press one, or say no or press two.")
APOLOGY = Speech("Sorry, I can't help with that right now. Goodbye.")

ALL = NO_MATCH, NO_INPUT, WRONG, HEARD, IS_THAT_RIGHT, YES_OR_NO, APOLOGY
