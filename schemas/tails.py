"""An aircraft's tail, as people type it."""


def tail_key(tail: str) -> str:
    """The same for G-ABCD, GABCD and g abcd. A flight plan leaves the dash out, so it never tells two apart."""
    return tail.upper().replace("-", "").replace(" ", "")
