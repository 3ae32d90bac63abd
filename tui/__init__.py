"""What a person touches: the commands and the explorer. It knows no SQL or file format."""
