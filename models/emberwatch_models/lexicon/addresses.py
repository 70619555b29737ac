"""Links, e-mail addresses and handles, in which a word names nobody."""

from emberwatch_models.kernels import inner
from emberwatch_models.lexicon.trie import Codes

LONGEST_LINK = 200

_AT, _BAR, _COLON, _DOT, _SLASH = map(ord, "@|:./")
_NEVER_IN_A_LINK = tuple(map(ord, '"),]\xa0'))
_DOMAINS = tuple(
    int.from_bytes(name.encode()) for name in ("com", "org", "net", "info", "ru", "cn")
)


@inner
def in_an_address(codes: Codes, first: int, start: int, end: int) -> bool:
    """Whether codes[start:end] lies in one, in the text that begins at `first`."""
    if codes[start - 1] == _BAR and 48 <= codes[start - 2] <= 57:  # VK's [id1|Name]
        return True
    if codes[start] < 128:
        at = end
        while at < end + 30 and (
            codes[at] in (45, 95) or 47 < codes[at] < 58 or _letter(codes[at])
        ):
            at += 1
        if codes[at] == _AT and _letter(codes[at + 1]):
            return True
        if codes[at] == _DOT:
            domain = 0
            while _letter(codes[at + 1]) and domain < 1 << 32:
                at += 1
                domain = domain << 8 | codes[at]
            if domain in _DOMAINS:
                return True
    chinese = codes[start] > 0x2FFF
    path = False
    for at in range(start - 1, max(first, start - LONGEST_LINK) - 1, -1):
        code = codes[at]
        if code <= 32 or code >= 0x2000 or code in _NEVER_IN_A_LINK:
            break
        if code == _AT:
            return True
        scheme = code == _SLASH and codes[at - 1] == _SLASH and codes[at - 2] == _COLON
        if scheme or (path and code == _DOT and _letter(codes[at - 1]) and _letter(codes[at + 1])):
            return not chinese or codes[start - 1] == _SLASH  # Chinese runs on after a link
        path = path or code == _SLASH
    return False


@inner
def _letter(code: int) -> bool:
    return 96 < code < 123
