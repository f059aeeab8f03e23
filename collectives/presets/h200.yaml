# Collectives on h200: as on h100, except for rates that go through its faster memory
version: 1
like: h100
collectives:
  profile:
    simple_rate: 29.2GB/s  # fitted: what one channel forwards, under Simple
    drift: 2.278us  # fitted: the last channel ends sqrt(drift x time) after the mean
    nvls_rate: 19.01GB/s  # fitted: what one NVLS channel moves
    calibrated:
      ranks: 16  # measured: the largest group in the tables
      size: 8GiB  # measured: the largest message
