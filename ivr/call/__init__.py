"""One call: timers, barge-in, end of speech, keys, and carrying out the dialog's actions."""
