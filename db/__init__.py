"""The library: readers, diagnosis, the store and its queries. It knows no user interface."""
