"""Fetch sequences of Sentinel-2 scenes around a flood, labelled from the flood's map.

A *patch* is a square of 512x512 pixels of 10 m on a fixed UTM grid. An *overpass* is one flight of
the satellite over the area. A *scene* is one patch as one overpass saw it, and a *sequence* is all
the scenes of a patch. A *tile* is the square of about 110 km in which Sentinel-2 data is published.

`plan` turns a map into patches with no network, and `stage` fetches their scenes from a `backend`.
"""
