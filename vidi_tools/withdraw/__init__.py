"""Withdraw a video or a channel for good, and free the files that no clip needs.

A withdrawal has two steps. `annotations` records it and removes its rows, in one write. `traces`
then deletes what this machine has of it. The second step needs only the record, so it is the same
after a kill and on a colleague's machine.
"""
