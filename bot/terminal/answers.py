from bot.terminal.console import Commands


def register(commands: Commands) -> None:
    pass
