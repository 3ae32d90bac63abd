"""The filter language: `syntax` parses it, and `conditions` turns it into SQL."""
