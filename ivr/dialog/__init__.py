"""YAML to a state machine. Events in, actions out: no socket, clock, model or audio."""
