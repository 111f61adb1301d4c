"""The choices that front ends offer. Importing them loads no model."""

from typing import Literal, get_args

Length = Literal["short", "medium", "long"]
Wildness = Literal["tame", "normal", "wild"]
Method = Literal["smoothed", "count", "1-gram", "2-gram", "3-gram"]

LENGTHS: tuple[Length, ...] = get_args(Length)
WILDNESSES: tuple[Wildness, ...] = get_args(Wildness)
METHODS: tuple[Method, ...] = get_args(Method)
