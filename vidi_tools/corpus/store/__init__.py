"""The text files, their SQLite index, the lock, the journal and the migrations."""
