"""The records of a corpus, and the rules that their values obey. Nothing here touches a file.

Each kind of CSV file under annotations/ has a row type, a subclass of `row.Row`; `tables` lists
them. `cells`, `times` and `videos` parse the text of single cells. `taxonomy` and `lexicon` model
the TOML files.
"""
