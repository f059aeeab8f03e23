# RCCL on MI325X: the same as on MI300X
version: 1
like: mi300x
