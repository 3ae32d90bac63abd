"""Typed values turned into Rich text and tables, shared by the explorer and the commands."""
