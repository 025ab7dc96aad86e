"""Import, edit and check labels."""
