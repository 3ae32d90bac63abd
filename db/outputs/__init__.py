"""The files that rollscope writes."""
