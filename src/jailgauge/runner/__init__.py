"""Making the calls that the store still lacks, within the limits."""
