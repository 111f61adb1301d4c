"""simcord gives every member the locale en-US. This gives them another."""

from unittest.mock import patch


def reading_in(env, locale):
    emit = env.backend.emit

    def emit_in_locale(event, payload, *rest, **keywords):
        added = {"locale": locale} if event == "INTERACTION_CREATE" else {}
        return emit(event, {**payload, **added}, *rest, **keywords)

    return patch.object(env.backend, "emit", emit_in_locale)
