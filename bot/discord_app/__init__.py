"""The Discord front end. Each feature reads an event or a command, calls the service, and replies."""
