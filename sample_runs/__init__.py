"""The payroll gym: a small tool-use environment, and simulated runs of it."""
