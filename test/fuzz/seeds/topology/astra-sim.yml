topology: [ Ring, Switch ]
npus_count: [ 3, 2 ]
bandwidth: [ 40.0, 10.0 ]
latency: [ 500.0, 0 ]
