"""The stages of each command. Start at pipeline.py."""
