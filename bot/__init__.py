"""jiehua: the store, the service, and its two front ends, Discord and the terminal."""
