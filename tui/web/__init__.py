"""One HTML file for someone who has no terminal: the same blocks, in a browser."""
