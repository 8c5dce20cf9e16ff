"""Questions on a student's own code, to ask in person. They change no score."""
