"""The parts that tabs and screens are built from."""
