"""The reader for any table with a task: finding its rows, and what its columns stand for."""
