"""Records and their rules. Nothing here reads or writes a file."""
