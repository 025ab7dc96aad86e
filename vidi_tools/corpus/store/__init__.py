"""Read and write the text files of a corpus, and keep their SQLite index up to date.

Start at `corpus.Corpus`. For a read, `loader` parses each file that has changed (with `tables` and
`csv_sheets`) into `database`, which then answers the query. For a write, `edit` collects the
changes and `journal` replaces the files, all of them or none.

Throughout, a `model` is a row type such as `Clip`, which stands for its table. A file's `name` is
its path from the corpus folder, with forward slashes, such as `annotations/clips/tr.csv`.
"""
