"""Where work runs: in this process, in a pool of others, or on a cluster."""
