# NCCL on VR200 (projected): nothing here is measured
# These are GB200's figures, with twice the channels to fill twice the NVLink rate.
version: 1
like: gb200
collectives:
  profile:
    channels: 64  # assumed: twice Blackwell's
    nvls_channels: 48  # assumed: twice Blackwell's
    tuner_ll_limit: 564GB/s  # assumed: twice Blackwell's
