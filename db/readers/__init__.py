"""Result files in, rollouts out. Each format is a module with a `READER`, listed in `formats`."""
