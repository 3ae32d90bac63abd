"""The questions that the screens and commands ask of a store, each with a typed answer."""
