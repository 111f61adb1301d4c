"""Files to messages: `sources` unpacks, `decoding` gives text, `formats` picks a reader, `staging` keeps the result.

Nothing here touches a server. bot/service/importing.py learns what was staged.
"""
