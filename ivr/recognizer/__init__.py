"""Audio to ranked values, by searching the acoustic model's scores under a grammar."""
