"""Work that is alike in ways that are rare. It is evidence for the instructor, and changes no score."""
