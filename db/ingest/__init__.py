"""From the user's files to segments: reading, settling, and keeping the cache current."""
