# This folder holds the output of `weft sweep`.
version: 1
