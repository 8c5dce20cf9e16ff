"""The static site: a page for each notebook, whose blanks are checked in the browser."""
