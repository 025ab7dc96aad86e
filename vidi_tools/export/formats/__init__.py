"""The export formats. Each has a module with an `add_files(bundle)`, which writes nothing itself.

To add a format, write such a module and list it in `vidi_tools.export.stage.FORMATS`.
"""
