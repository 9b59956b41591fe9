"""The words of a simple command. A word known only at run time is `None`."""

from collections.abc import Sequence

Words = Sequence[str | None]


def has_flag(words: Words, letters: str = "", *names: str) -> bool:
    """Sees `-r` within `-rf`, and `--force` in `--force=x` and in the abbreviation `--for`."""
    for word in words:
        if word == "--":
            break
        if word and word.startswith("--"):
            if any(name.startswith(word[2:].partition("=")[0]) for name in names):
                return True
        elif word and word.startswith("-") and any(letter in word for letter in letters):
            return True
    return False


def operands(words: Words) -> list[str | None]:
    end = words.index("--") if "--" in words else len(words)
    plain = [word for word in words[:end] if word in (None, "-") or not str(word).startswith("-")]
    return [*plain, *words[end + 1 :]]


def skip_options(words: Words, with_value: Sequence[str] = ()) -> Words:
    """The words from the first operand on."""
    index = 0
    while index < len(words) and (word := words[index]) and word.startswith("-"):
        index += 2 if word in with_value else 1
        if word == "--":
            break
    return words[index:]
