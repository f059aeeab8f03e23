# RCCL on MI355X: the figures of MI300X, with RCCL's choices for this GPU
version: 1
like: mi300x
collectives:
  profile:
    generation: cdna4
