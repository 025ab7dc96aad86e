"""Get footage from where it lies: YouTube, other sites, local files, or a folder of copies.

`provider` defines the one interface. `youtube`, `websites`, `local` and `copies` implement it, and
`registry` chooses among them. The two that go online share `extraction` (what streams a video has),
`tracks` (which bytes a clip needs), `streams` (downloading them) and `network` (every request).
"""
