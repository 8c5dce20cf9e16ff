"""Other languages: one master, and a gettext catalogue for each source of text."""
