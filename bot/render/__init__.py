"""Answers as text, written once for Discord and the terminal."""
