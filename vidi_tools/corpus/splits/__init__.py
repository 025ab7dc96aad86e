"""Read and check stored splits. The `split` stage makes them.

`trust.assess_split` decides whether a split can be trusted, for every command that uses one.

The modules here share these terms:

- A *part* is `train`, `val`, `test`, or one fold of a cross-validation (`fold1`, `fold2`, ...).
  Every part except `train` is *held out*.
- A *share* is the fraction of the clips that a part should get, written as an integer weight.
- A *unit* is what one row of a split's file places: a source video, a clip or a satellite patch.
- A *group* is a set of source videos that must stay in one part, such as a video and its copies.
- A *leak* is a group that has members in more than one part.
- A *frozen* split has recorded its held-out clips, which must not change from then on.
"""
