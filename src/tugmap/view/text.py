"""Text on its way to the browser."""


def cut(text: str, most: int = 120) -> str:
    """Shorten a text to `most` characters, and replace what UTF-8 cannot carry."""
    short = text if len(text) <= most else f"{text[: most - 1]}…"
    return short.encode(errors="replace").decode()


def explain(error: BaseException | None) -> str | None:
    """An error as the view shows it."""
    return None if error is None else cut(f"{type(error).__name__}: {error}", 600)
