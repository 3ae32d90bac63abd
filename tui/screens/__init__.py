"""Whole screens and dialogs of the explorer."""
