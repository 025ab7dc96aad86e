"""The stage that imports annotations, edits labels and classes, and checks and compares them."""
