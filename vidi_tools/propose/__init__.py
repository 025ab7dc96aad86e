"""Find incidents in recordings that nobody has labelled, and make candidates for review of them.

`inputs` turns what the user gave into recordings. `scanning` scans those, and keeps the scans so
that a run can resume. `stage` makes proposals of the scans. `api.proposing` adds what other stages
do: it cuts the clips, and looks for copies among them.
"""
