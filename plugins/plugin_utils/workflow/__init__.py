"""The stages of each command. Start at transaction.py, which has an install from end to end."""
