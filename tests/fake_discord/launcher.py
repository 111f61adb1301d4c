"""`python launcher.py PORT ARGUMENT…` runs jiehua against a fake on that port, and lets it reach no other host."""

import sys

LOOPBACK = "127.0.0.1"


def refuse_other_hosts(event, arguments):
    """An audit hook."""
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host != LOOPBACK:
        raise PermissionError(f"The fake Discord's launcher refuses to reach {host}")


def launch(port, arguments):
    sys.addaudithook(refuse_other_hosts)
    import discord
    import yarl

    from bot.terminal import main

    discord.http.Route.BASE = f"http://{LOOPBACK}:{port}/api/v10"
    discord.Asset.BASE = f"{discord.http.Route.BASE}/assets"
    discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(f"ws://{LOOPBACK}:{port}/gateway")
    return main(arguments)


if __name__ == "__main__":
    raise SystemExit(launch(int(sys.argv[1]), sys.argv[2:]))
