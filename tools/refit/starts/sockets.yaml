# Where the fit of a server with slow sockets starts: as if two channels were no slower between them.
version: 1
cluster: {}
collectives:
  profile:
    pcie: {socket_rate: 20GB/s}
