"""Files at a URL. The rest of the code reaches them through `locations.py`."""
