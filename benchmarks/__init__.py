"""Times the installed rollscope from outside, beside its baselines: `python -m benchmarks`."""
