"""The baselines, one module each. `bench.registry` finds them, so a new one needs only its file.

`vidi bench --help` imports every module here, also where no extra is installed. A module therefore
imports numpy, torch and whatever needs them inside the methods that use them.
"""
