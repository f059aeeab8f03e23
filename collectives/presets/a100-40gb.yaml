# Collectives on a100-40gb: as on a100, which has the same links
version: 1
like: a100
