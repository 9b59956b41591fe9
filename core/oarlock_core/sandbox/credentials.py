"""Recognises credentials: by a file's name, and by the shape of a value."""

import codecs
import os
import re
from collections.abc import Iterator
from urllib.parse import unquote

ENV_FILE = re.compile(r"\.envrc|\.env([._-].+)?|.+\.env|\.dev\.vars|\.flaskenv", re.IGNORECASE)
# Tools write these. The others are the kind that people fill in.
KEY_FILE = re.compile(
    r"id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.+\.(pem|key|p8|p12|pfx|jks|keystore|ppk)", re.IGNORECASE
)
SECRET_FILE = re.compile(
    r"[._]netrc|\.(pypirc|pgpass|htpasswd|git-credentials|vault-token|vault_pass\w*|s3cfg|my\.cnf)"
    r"|\.secrets?|credentials|kubeconfig|auth\.json"
    r"|(.+[._-])?(secrets?|credentials|service[_-]?account)([._-].+)?\.(json|ya?ml|toml|ini|txt)"
    r"|.+\.(kdbx|ovpn|kubeconfig|tfvars(\.json)?|tfstate(\.backup)?)"
    rf"|{KEY_FILE.pattern}",
    re.IGNORECASE,
)
TEMPLATE = re.compile(r"example|sample|template|schema|\.dist$", re.IGNORECASE)
# A tool needs what else these say, so a command gets them without their credentials.
SETTINGS_FILES = (".npmrc", ".yarnrc", ".yarnrc.yml", "pip.conf", ".condarc", "bunfig.toml")
DATA_SUFFIXES = {
    *("json", "jsonc", "json5", "yaml", "yml", "toml", "ini", "cfg", "conf", "config", "cnf"),
    *("properties", "xml", "plist", "txt", "csv", "tsv", "log", "har", "http", "hcl", "bak", "old"),
    *("orig", "local", "secret", "token", "asc", "crt", "jsonl"),
}
SOURCE_SUFFIXES = {"py", "js", "ts", "mjs", "cjs", "rb", "go", "rs", "md", "php"}
NOT_DATA = re.compile(r"[A-Z]\w*file|[A-Z]+|CMakeLists\.txt|requirements.*|.*lock\.\w+|\.\w*ignore")

# Each begins with a literal, which lets the search skip ahead at the speed of memory.
TOKEN_SHAPES = [
    re.compile(shape)
    for shape in (
        r"gh[pousr]_[A-Za-z0-9]{30,}",
        r"github_pat_\w{30,}",
        r"glpat-[\w-]{20,}",
        r"sk-(?<![A-Za-z0-9]sk-)(?=[\w-]*\d)(?=[\w-]*[A-Za-z0-9]{16})[\w-]{30,}",
        r"sk_live_\w{16,}",
        r"rk_live_\w{16,}",
        r"xox[abeprs]-[\w-]{20,}",
        r"A[KS]IA[A-Z0-9]{16}\b",
        r"AIza[\w-]{35}",
        r"npm_[A-Za-z0-9]{36}",
        r"pypi-Ag[\w-]{40,}",
        r"hf_[A-Za-z0-9]{30,}",
        r"SG\.[\w-]{20,}\.[\w-]{30,}",
        r"AGE-SECRET-KEY-1\w{50,}",
        r"eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}",
    )
]
PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?!-*\s*[\"'])")
PUBLIC_BLOCKS = re.compile(r"-----BEGIN (?:CERTIFICATE|(?:RSA )?PUBLIC KEY|DH PARAMETERS|X509 CRL)")
# A token is often given as the user's name.
URL_USER = re.compile(r"://([^/\s@:\"']*)(?::([^/\s\"']*))?@")
# Matches lower-case text, from the word on.
SECRET_ASSIGNMENT = r"""[\"']?\s{0,3}(?:[:=]>?|>)\s{0,3}[\"']?([^\s\"',;<]{12,})"""
SECRET_ASSIGNMENTS = [
    re.compile(word + SECRET_ASSIGNMENT)
    for word in (
        r"passw(?:or)?d",
        r"secret(?:[_-]?(?:access[_-]?)?key)?",
        r"token(?<!pagetoken)(?<!page_token)(?<!next_token)(?<!nexttoken)(?<!keytoken)",
        r"api[_-]?key",
        r"private[_-]?key",
        r"_auth",
    )
]
SECRET_KEY = re.compile(
    r"passw|passphrase|secret|token|credential|cookie|key(?![a-z])|_pwd|auth(?!or\b)"
    r"|(?<![a-z])(pass|pat|dsn|salt)(?![a-z])",
    re.IGNORECASE,
)
ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]{1,80})["']?[ \t]*[:=][ \t]*(?!//)"""
    r"""(?:"([^"\n]*)"|'([^'\n]*)'|([^\s"'{\[]\S*))"""
)
OTHER_FORMS = re.compile(r"\b(password)[ \t]+(\S+)|<(\w+)>([^<\s]+)</")
# In a .env, INI or YAML file, a value with no quotes goes on to the end of its line.
PHRASE = re.compile(
    r"""^[ \t\ufeff-]*(?:export )?([\w.][\w.-]{0,79})[ \t]*[:=][ \t]*([^\s"'{\[#]\S*[ \t].*)""",
    re.MULTILINE,
)
KEY_LINE = re.compile(r"(?:^|\\n)[ \t]*([\w+/=.-]{16,})(?=\r?$|\\n)", re.MULTILINE)
PLACEHOLDER = re.compile(
    r"[$%{<*(]|^[/~.^>=]|^\d+\.\d+\.|xxxx|example|change.?me|your[_-]", re.IGNORECASE
)


def is_wide(data: bytes) -> bool:
    """UTF-16, as PowerShell's `>` writes."""
    return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def is_env_name(name: str) -> bool:
    is_source = name.rpartition(".")[2] in SOURCE_SUFFIXES
    return bool(ENV_FILE.fullmatch(name)) and not (is_source or TEMPLATE.search(name))


def has_secret_name(name: str) -> bool:
    return is_env_name(name) or bool(SECRET_FILE.fullmatch(name) and not TEMPLATE.search(name))


def may_be_secret(name: str) -> bool:
    """Whether it is the name of a data or configuration file. Quick, for very many."""
    stem, _, suffix = name.rpartition(".")
    if suffix in SOURCE_SUFFIXES:
        return False
    if not stem or suffix.lower() in DATA_SUFFIXES:
        return not (NOT_DATA.fullmatch(name) or TEMPLATE.search(name)) or has_secret_name(name)
    return has_secret_name(name)


def looks_secret(name: str, text: str) -> bool:
    """Of a file that `may_be_secret`, from its beginning."""
    if has_secret_name(name):
        is_public = PUBLIC_BLOCKS.search(text) and not PRIVATE_KEY.search(text)
        return not (is_public and name.endswith((".pem", ".key")))
    if name in SETTINGS_FILES:
        return any(SECRET_KEY.search(key) for key, _ in assignments(text)) or holds_credential(text)
    return not (text.startswith("#!") or "\0" in text) and holds_credential(text)


def holds_token(text: str) -> bool:
    """One of a form that a known service issues."""
    return any(shape.search(text) for shape in TOKEN_SHAPES)


def holds_credential(text: str) -> bool:
    if PRIVATE_KEY.search(text) or holds_token(text):
        return True
    if "@" in text and any(map(_is_random, url_credentials(text))):
        return True
    lower = text.lower()
    return any(_is_random(m[1]) for form in SECRET_ASSIGNMENTS for m in form.finditer(lower))


def _is_random(value: str) -> bool:
    mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return len(value) >= 8 and mixed and value.isascii() and not PLACEHOLDER.search(value)


def is_distinctive(value: str) -> bool:
    """Whether it can be masked wherever it appears. A password such as `postgres` cannot."""
    if value.startswith(("$", "~/")) or (value.startswith("/") and os.path.exists(value)):
        return False
    return len(value) >= (16 if re.fullmatch(r"[a-z_. -]+|[A-Z_]+|[\d.]+", value) else 8)


def url_credentials(text: str) -> Iterator[str]:
    for found in URL_USER.finditer(text):
        user, password = found[1], found[2]
        values = [password] if password and password != "x-oauth-basic" else [user]
        yield from (v for value in values if value != "git" for v in {value, unquote(value)} if v)


def assignments(text: str) -> Iterator[tuple[str, str]]:
    """Names and values, in any of the usual formats."""
    for found in ASSIGNMENT.finditer(text):
        yield found[1], found[2] or found[3] or found[4] or ""
    for found in OTHER_FORMS.finditer(text):
        yield found[1] or found[3], found[2] or found[4]


def credentials_in(text: str, label: str) -> dict[str, str]:
    """Each credential in a secret's text, with a name for it."""
    found = dict.fromkeys((m[1] for m in KEY_LINE.finditer(text) if "=" not in m[1][:-2]), label)
    found |= dict.fromkeys((m[0] for shape in TOKEN_SHAPES for m in shape.finditer(text)), label)
    found |= dict.fromkeys(url_credentials(text), label)
    for key, value in assignments(text):
        if SECRET_KEY.search(key) or re.fullmatch(r"(?=.*\d)(?=.*[A-Za-z])[\w+/=-]{20,}", value):
            found[value] = key
    for key, rest in PHRASE.findall(text):
        if SECRET_KEY.search(key):
            found[re.split(r"\s#", rest)[0].strip()] = key
    return found
