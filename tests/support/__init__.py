"""What the scenarios and the benchmark share."""
