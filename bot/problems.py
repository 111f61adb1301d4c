"""Errors that a person can act on. Front ends show their text as it is, and nothing else."""


class Problem(Exception):
    """Names the cause and the remedy in plain text, in the reader's language. It may quote the reader: never log it."""


class StorageProblem(Problem):
    """A server's file cannot be used at the moment. Holds no chat text, so it may be logged."""
