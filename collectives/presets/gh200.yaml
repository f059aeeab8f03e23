# Collectives on gh200, taken to be those of h100 on its mesh of NVLinks
version: 1
like: h100
collectives:
  profile:
    calibrated:
      ranks: 1024  # measured
      size: 4GiB  # measured
